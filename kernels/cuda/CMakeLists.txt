# nvcc only makes a fat binary. The library embeds that and loads the driver at run time, so it
# links nothing of NVIDIA's.
set(MVFIELD_CUDA_ARCHITECTURES "" CACHE STRING
  "Compute capabilities to build machine code for; empty for all. Later GPUs compile the last's PTX.")
set(MVFIELD_CUDA_FLAGS "" CACHE STRING "More options for nvcc, such as -lineinfo for a profiler")
include(Toolkit.cmake)

set(flags -std=c++20 -O3 --expt-relaxed-constexpr -I${PROJECT_SOURCE_DIR}
  -I${PROJECT_SOURCE_DIR}/include -Xfatbin=-compress-all ${MVFIELD_CUDA_FLAGS})
if(MVFIELD_CUDA)
  find_program(MVFIELD_NVCC nvcc PATH_SUFFIXES bin PATHS /usr/local/cuda /opt/cuda
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH)
endif()
if(MVFIELD_CUDA AND MVFIELD_NVCC)
  mvfield_find_cuda_host(host_compiler ${flags})
  file(REAL_PATH ${MVFIELD_NVCC} toolkit)
  cmake_path(SET toolkit NORMALIZE ${toolkit}/../..)
  find_path(cuda_headers cuda.h NO_CACHE
    HINTS ${toolkit}/include ${toolkit}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
endif()
if(NOT host_compiler OR NOT cuda_headers)
  if(MVFIELD_NVCC)
    mvfield_leave_out(CUDA "${MVFIELD_NVCC} failed a trial with each compiler here (see ${trials}/CUDA.log)"
      "install CUDA 12 or 13 and a g++ that it accepts, or name that in CUDAHOSTCXX")
  else()
    mvfield_leave_out(CUDA "nvcc was not found"
      "install CUDA 12 or 13, or pass -DCUDAToolkit_ROOT=FOLDER")
  endif()
  mvfield_sources(control absent.cpp)
  return()
endif()

set(architectures ${MVFIELD_CUDA_ARCHITECTURES})
if(NOT architectures)
  mvfield_cuda_architectures(architectures)
endif()
message(STATUS "CUDA back end: ${architectures}, with ${host_compiler}")

list(APPEND flags -ccbin ${host_compiler})
foreach(architecture IN LISTS architectures)
  # The kernels use nothing that later GPUs have over 8.0, so one pass of the front end serves all.
  string(REGEX REPLACE "^(9|1[0-9])[0-9]$" 80 ptx ${architecture})
  list(APPEND flags -gencode=arch=compute_${ptx},code=sm_${architecture})
endforeach()
list(APPEND flags -gencode=arch=compute_${ptx},code=compute_${ptx})
if(MVFIELD_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()

set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
# ccache takes only compilations to an object, so the fat binary is cut out of one. It must go by the
# list of headers, because the preprocessor would show it the code of just one architecture.
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1 ${CMAKE_CXX_COMPILER_LAUNCHER}
    ${MVFIELD_NVCC} ${flags} --threads=2 -MD -MT ${fatbin} -MF ${fatbin}.d
    -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${fatbin}.o
  COMMAND ${CMAKE_OBJCOPY} -O binary --only-section=.nv_fatbin ${fatbin}.o ${fatbin}
  DEPENDS kernels.cu
  DEPFILE ${fatbin}.d
  COMMENT "Compiling the CUDA kernels"
  VERBATIM)
add_custom_target(mvfield_cuda_kernels DEPENDS ${fatbin})
mvfield_embeds(mvfield_cuda_kernels)

list(JOIN architectures , listed)
mvfield_sources(control cuda.cpp driver.cpp)
target_sources(mvfield PRIVATE fatbin.cpp)
target_include_directories(mvfield SYSTEM PRIVATE ${cuda_headers})
target_link_libraries(mvfield PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(fatbin.cpp TARGET_DIRECTORY mvfield PROPERTIES
  COMPILE_DEFINITIONS "MVFIELD_FATBIN=\"${fatbin}\";MVFIELD_ARCHITECTURES=${listed}"
  OBJECT_DEPENDS ${fatbin})
