find_package(GTest REQUIRED)
include(GoogleTest)

# mvfield_test(NAME SOURCES ... [LIBRARIES ...] [LABELS ...]). Tests may include internal headers.
function(mvfield_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(${name} ${test_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE mvfield::mvfield GTest::gtest_main ${test_LIBRARIES})
  # Tests spend their time in the library, so their own code may as well compile quickly.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  mvfield_warnings(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS "${test_LABELS}")
endfunction()
