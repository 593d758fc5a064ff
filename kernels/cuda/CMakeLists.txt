# nvcc only makes a fat binary. The library embeds that and loads the driver at run time, so it
# links nothing of NVIDIA's.
set(MVFIELD_CUDA_ARCHITECTURES "75;80;90" CACHE STRING
  "Compute capabilities to build machine code for. Later GPUs compile the PTX of the last.")

set(MVFIELD_CUDA_FLAGS "" CACHE STRING "More options for nvcc, such as -lineinfo for a profiler")

if(NOT MVFIELD_CUDA STREQUAL "OFF")
  find_package(CUDAToolkit 12 QUIET)
endif()
if(MVFIELD_CUDA STREQUAL "OFF" OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  if(MVFIELD_CUDA STREQUAL "ON")
    message(FATAL_ERROR "nvcc 12 or later was not found; set CUDAToolkit_ROOT, or MVFIELD_CUDA=OFF")
  endif()
  message(STATUS "CUDA back end: no")
  target_sources(mvfield PRIVATE absent.cpp)
  return()
endif()
message(STATUS "CUDA back end: ${MVFIELD_CUDA_ARCHITECTURES}")

set(flags -std=c++20 -O3 --expt-relaxed-constexpr -ccbin ${CMAKE_CXX_COMPILER}
  -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -Xfatbin=-compress-all ${MVFIELD_CUDA_FLAGS})
foreach(architecture IN LISTS MVFIELD_CUDA_ARCHITECTURES)
  # The kernels use nothing that 9.0 has over 8.0, so one pass of the front end serves both.
  string(REGEX REPLACE "^90$" 80 ptx ${architecture})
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
    ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} --threads=2 -MD -MT ${fatbin} -MF ${fatbin}.d
    -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${fatbin}.o
  COMMAND ${CMAKE_OBJCOPY} -O binary --only-section=.nv_fatbin ${fatbin}.o ${fatbin}
  DEPENDS kernels.cu
  DEPFILE ${fatbin}.d
  COMMENT "Compiling the CUDA kernels"
  VERBATIM)
add_custom_target(mvfield_cuda_kernels DEPENDS ${fatbin})
mvfield_embeds(mvfield_cuda_kernels)

mvfield_sources(cuda cuda.cpp driver.cpp)
target_sources(mvfield PRIVATE fatbin.cpp)
target_include_directories(mvfield SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(mvfield PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(fatbin.cpp TARGET_DIRECTORY mvfield PROPERTIES
  COMPILE_DEFINITIONS MVFIELD_FATBIN="${fatbin}" OBJECT_DEPENDS ${fatbin})
