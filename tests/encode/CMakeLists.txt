if(NOT TARGET me-encode)
  add_test(NAME encode COMMAND sh -c "echo 'needs a build with x265'; exit 77")
  set_tests_properties(encode PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

mvfield_test(encode_test SOURCES decisions_test.cpp LIBRARIES mvfield_decisions)

foreach(topic streams containers failures)
  if(MVFIELD_TEST_PYTHON)
    add_test(NAME encode.${topic} COMMAND ${MVFIELD_TEST_PYTHON} -B -m pytest -q -rs
      -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  else()
    add_test(NAME encode.${topic}
      COMMAND sh -c "echo 'needs python3 with numpy and pytest'; exit 77")
  endif()
  # x265 3.5 does not free all that it allocates when an encoder is opened.
  set_tests_properties(encode.${topic} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "MVFIELD_BUILD=${PROJECT_BINARY_DIR};ASAN_OPTIONS=detect_leaks=0")
endforeach()
