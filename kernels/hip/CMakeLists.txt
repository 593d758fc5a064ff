# clang only makes code objects. The library embeds them and loads the HIP runtime at run time, so
# it needs nothing of ROCm to build or to start.
set(MVFIELD_HIP_ARCHITECTURES "gfx90a;gfx942;gfx950;gfx1030;gfx1100;gfx1200;gfx1201" CACHE STRING
  "AMD targets to build machine code for")

if(NOT MVFIELD_HIP STREQUAL "OFF")
  find_program(MVFIELD_HIP_COMPILER clang++-22)
  find_program(MVFIELD_HIP_BUNDLER clang-offload-bundler-22)
  find_program(MVFIELD_HIP_LINKER ld.lld-22)
endif()
if(MVFIELD_HIP STREQUAL "OFF"
   OR NOT (MVFIELD_HIP_COMPILER AND MVFIELD_HIP_BUNDLER AND MVFIELD_HIP_LINKER))
  if(MVFIELD_HIP STREQUAL "ON")
    message(FATAL_ERROR "HIP needs clang-22, clang-tools-22 and lld-22; or set MVFIELD_HIP=OFF")
  endif()
  message(STATUS "HIP back end: no")
  target_sources(mvfield PRIVATE absent.cpp)
  return()
endif()
message(STATUS "HIP back end: ${MVFIELD_HIP_ARCHITECTURES}")

# A stage's settings never change, so the compiler would hoist them all out of the loop over blocks,
# and then spill them. Each of its three passes that do so has a name of its own.
# With one dash, ccache would take the last option for -o.
set(no_hoisting -mllvm -disable-machine-licm -mllvm "--opt-disable=licm,Loop Invariant Code Motion")
set(flags -x hip -std=c++20 -O2 -fno-slp-vectorize -fno-vectorize ${no_hoisting}
  --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -mcode-object-version=5 -mcumode
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include)
if(MVFIELD_WERROR)
  list(APPEND flags -Werror)
endif()

# A bundle starts with an empty entry for the host.
set(entries host-x86_64-unknown-linux-gnu)
set(objects)
foreach(target IN LISTS MVFIELD_HIP_ARCHITECTURES)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.co)
  set(compile ${MVFIELD_HIP_COMPILER} ${flags} --offload-arch=${target}
    ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hip)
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
  string(APPEND entries ,hipv4-amdgcn-amd-amdhsa--${target})
endforeach()

set(bundle ${CMAKE_CURRENT_BINARY_DIR}/kernels.hipfb)
list(TRANSFORM objects PREPEND --input= OUTPUT_VARIABLE inputs)
add_custom_command(OUTPUT ${bundle}
  COMMAND ${MVFIELD_HIP_BUNDLER} --type=o --bundle-align=4096 --targets=${entries}
    --input=/dev/null ${inputs} --output=${bundle}
  DEPENDS ${objects}
  COMMENT "Bundling the HIP kernels"
  VERBATIM)
add_custom_target(mvfield_hip_kernels DEPENDS ${bundle})
mvfield_embeds(mvfield_hip_kernels)

list(JOIN MVFIELD_HIP_ARCHITECTURES " " targets)
target_sources(mvfield PRIVATE bundle.cpp hip.cpp library.cpp)
target_link_libraries(mvfield PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(hip.cpp TARGET_DIRECTORY mvfield PROPERTIES
  COMPILE_DEFINITIONS MVFIELD_HIP_TARGETS="${targets}")
set_source_files_properties(bundle.cpp TARGET_DIRECTORY mvfield PROPERTIES
  COMPILE_DEFINITIONS MVFIELD_HIP_BUNDLE="${bundle}" OBJECT_DEPENDS ${bundle})
