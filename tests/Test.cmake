find_package(GTest REQUIRED)
include(GoogleTest)

# mvfield_test(NAME SOURCES ... [LIBRARIES ...] [LABELS ...]). Tests may include internal headers.
function(mvfield_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(${name} ${test_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE mvfield::mvfield GTest::gtest_main ${test_LIBRARIES})
  # Tests spend their time in the library, so their own code may as well compile quickly.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${MVFIELD_LIGHT_OPTIMISATION}>")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  mvfield_warnings(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS "${test_LABELS}")
endfunction()

function(has_test_modules result python)
  execute_process(COMMAND ${python} -c "import numpy, pytest" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(MVFIELD_TEST_PYTHON python3 HINTS /usr/bin VALIDATOR has_test_modules)

# mvfield_python_tests(GROUP TOPICS ... [ENVIRONMENT ...]) runs each test_TOPIC.py of this folder.
function(mvfield_python_tests group)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "TOPICS;ENVIRONMENT")
  list(APPEND test_ENVIRONMENT
    MVFIELD_BUILD=${PROJECT_BINARY_DIR} MVFIELD_SANITIZE=$<BOOL:${MVFIELD_SANITIZE}>)
  foreach(topic IN LISTS test_TOPICS)
    if(MVFIELD_TEST_PYTHON)
      add_test(NAME ${group}.${topic} COMMAND ${MVFIELD_TEST_PYTHON} -B -m pytest -q -rs
        -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
    else()
      add_test(NAME ${group}.${topic}
        COMMAND sh -c "echo 'needs python3 with numpy and pytest'; exit 77")
    endif()
    set_tests_properties(${group}.${topic} PROPERTIES
      SKIP_RETURN_CODE 77 ENVIRONMENT "${test_ENVIRONMENT}")
  endforeach()
endfunction()
