mvfield_test(io_test
  SOURCES field_writer_test.cpp hints_test.cpp mask_test.cpp mvf_test.cpp ordered_work_test.cpp
  output_file_test.cpp
          raw_test.cpp y4m_test.cpp
  LIBRARIES mvfield::io GTest::gmock)
set_target_properties(io_test PROPERTIES UNITY_BUILD ON)
target_compile_definitions(io_test PRIVATE MVFIELD_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_compile_options(io_test PRIVATE -O0)
