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
  list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
list(GET MVFIELD_CUDA_ARCHITECTURES -1 newest)
list(APPEND flags -gencode=arch=compute_${newest},code=compute_${newest})
if(MVFIELD_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()

set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} --threads 2 -MD -MF ${fatbin}.d
    -fatbin ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${fatbin}
  DEPENDS kernels.cu
  DEPFILE ${fatbin}.d
  COMMENT "Compiling the CUDA kernels"
  VERBATIM)
add_custom_target(mvfield_cuda_kernels DEPENDS ${fatbin})
add_dependencies(mvfield mvfield_cuda_kernels)

target_sources(mvfield PRIVATE cuda.cpp driver.cpp fatbin.cpp)
target_include_directories(mvfield SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(mvfield PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(fatbin.cpp TARGET_DIRECTORY mvfield PROPERTIES
  COMPILE_DEFINITIONS MVFIELD_FATBIN="${fatbin}" OBJECT_DEPENDS ${fatbin})
