mvfield_test(reference_test SOURCES filters_test.cpp metrics_test.cpp LIBRARIES mvfield_test_support)
set_target_properties(reference_test PROPERTIES UNITY_BUILD ON)
target_compile_options(reference_test PRIVATE -O0)
