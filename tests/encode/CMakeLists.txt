if(NOT TARGET me-encode)
  add_test(NAME encode COMMAND sh -c "echo 'needs a build with x265'; exit 77")
  set_tests_properties(encode PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

mvfield_test(encode_test SOURCES decisions_test.cpp LIBRARIES mvfield_decisions)

# x265 3.5 does not free all that it allocates when an encoder is opened.
mvfield_python_tests(encode TOPICS streams containers failures rates whole_files
  ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
