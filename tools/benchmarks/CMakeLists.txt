find_package(benchmark REQUIRED)

add_executable(kernel-benchmarks kernels.cpp)
target_include_directories(kernel-benchmarks PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kernel-benchmarks PRIVATE mvfield::mvfield benchmark::benchmark)
mvfield_warnings(kernel-benchmarks)

if(MVFIELD_TESTS)
  add_test(NAME KernelBenchmarks.Run COMMAND kernel-benchmarks --benchmark_min_time=0)
endif()
