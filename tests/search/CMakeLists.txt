mvfield_test(search_test LIBRARIES mvfield_test_support
  SOURCES exhaustive_test.cpp features_test.cpp hashes_test.cpp true_motion_test.cpp methods_test.cpp truth_test.cpp)
set_target_properties(search_test PROPERTIES UNITY_BUILD ON)
target_compile_options(search_test PRIVATE -O0)
