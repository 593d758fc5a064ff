mvfield_test(c_api_test SOURCES allocation_test.cpp encoder_test.cpp misuse_test.cpp results_test.cpp ../../support/heap.cpp
  LIBRARIES mvfield_test_support)
set_target_properties(c_api_test PROPERTIES UNITY_BUILD ON)
target_compile_options(c_api_test PRIVATE -O0)
