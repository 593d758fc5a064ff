mvfield_test(parity_test SOURCES parity_test.cpp LIBRARIES mvfield_test_support)
mvfield_test(resources_test SOURCES resources_test.cpp ../support/heap.cpp
  LIBRARIES mvfield_test_support)
mvfield_test(sequence_test SOURCES sequence_test.cpp LIBRARIES mvfield_test_fibers)

mvfield_test(temporal_test SOURCES temporal_test.cpp LIBRARIES mvfield_test_support)
target_compile_options(temporal_test PRIVATE -O0)

mvfield_test(engine_test LIBRARIES mvfield_test_support
  SOURCES analysis_test.cpp compensate_test.cpp cuts_test.cpp encoder_test.cpp
    errors_test.cpp estimator_test.cpp options_test.cpp
    tiles_test.cpp)
set_target_properties(engine_test PROPERTIES UNITY_BUILD ON)
target_compile_options(engine_test PRIVATE -O0)
