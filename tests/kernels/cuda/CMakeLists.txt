mvfield_test(cuda_test SOURCES cuda_test.cpp LIBRARIES mvfield_test_support LABELS gpu)
if(TARGET mvfield_cuda_kernels)
  mvfield_test(fatbin_test SOURCES fatbin_test.cpp LIBRARIES GTest::gmock)
endif()
