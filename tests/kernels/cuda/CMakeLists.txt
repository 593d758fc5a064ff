mvfield_test(cuda_test SOURCES cuda_test.cpp LIBRARIES mvfield_test_support LABELS gpu)
