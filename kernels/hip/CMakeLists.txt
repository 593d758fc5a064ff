# clang only makes code objects. The library embeds them and loads the HIP runtime at run time, so
# it needs nothing of ROCm to build or to start.
set(MVFIELD_HIP_ARCHITECTURES "" CACHE STRING "AMD targets to build machine code for; empty for all")
set(MVFIELD_HIP_COMPILER "" CACHE STRING "The clang for AMD's GPUs; empty to look for one")
include(Toolkit.cmake)

set(flags -x hip -std=c++20 -O2 -fno-slp-vectorize -fno-vectorize -mllvm -disable-machine-licm
  --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -mcumode
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include)
if(MVFIELD_HIP)
  mvfield_find_hip_compiler(compiler ${flags})
endif()
set(targets ${MVFIELD_HIP_ARCHITECTURES})
if(compiler AND NOT targets)
  mvfield_hip_targets(targets ${compiler} ${flags})
endif()
if(NOT compiler OR NOT targets)
  mvfield_leave_out(HIP "no clang here compiles for them"
    "install clang-22 and lld-22, or ROCm and set ROCM_PATH")
  mvfield_sources(control absent.cpp)
  return()
endif()
message(STATUS "HIP back end: ${targets}, with ${compiler}")
set_property(GLOBAL PROPERTY MVFIELD_HIP_TARGETS ${targets})
set_property(GLOBAL PROPERTY MVFIELD_HIP_CLANG ${compiler})

# A stage's settings never change, so the compiler would hoist them all out of the loop over blocks,
# and then spill them. Each of its three passes that do so has a name of its own, and before release
# 22 only one can be turned off. With one dash, ccache would take this option for -o.
set(no_hoisting -mllvm "--opt-disable=licm,Loop Invariant Code Motion")
file(WRITE ${trials}/empty.hip "")
mvfield_try_hip(works ${compiler} gfx90a empty.hip ${flags} ${no_hoisting})
if(works)
  list(APPEND flags ${no_hoisting})
endif()
if(MVFIELD_WERROR)
  list(APPEND flags -Werror)
endif()

set(objects)
set(entries)
foreach(target IN LISTS targets)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.co)
  mvfield_hip_target_flags(target_flags ${target})
  set(compile ${compiler} ${flags} ${target_flags} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hip)
  # The driver drops -MD from a compilation for a device alone, and ccache would not restore the list
  # that these options write instead.
  add_custom_command(OUTPUT ${object}
    COMMAND ${compile} -E -o /dev/null
      -Xclang -dependency-file -Xclang ${object}.d -Xclang -MT -Xclang ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${compile} -c -o ${object}
    DEPENDS kernels.hip
    DEPFILE ${object}.d
    COMMENT "Compiling the HIP kernels for ${target}"
    VERBATIM)
  list(APPEND objects ${object})
  string(MAKE_C_IDENTIFIER mvfield_hip_${target} symbol)
  string(APPEND entries "MVFIELD_CODE_OBJECT(${symbol}, \"${target}\", \"${object}\")\n")
endforeach()
file(CONFIGURE OUTPUT code_objects.inc CONTENT "${entries}")
add_custom_target(mvfield_hip_kernels DEPENDS ${objects})
mvfield_embeds(mvfield_hip_kernels)

mvfield_sources(control hip.cpp library.cpp targets.cpp)
target_sources(mvfield PRIVATE code_objects.cpp)
set_source_files_properties(code_objects.cpp TARGET_DIRECTORY mvfield PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} OBJECT_DEPENDS "${objects}")
