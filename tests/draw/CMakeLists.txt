mvfield_test(draw_test SOURCES draw_test.cpp LIBRARIES mvfield_test_support)
target_compile_options(draw_test PRIVATE -O0)

foreach(topic command frei0r)
  if(MVFIELD_TEST_PYTHON)
    add_test(NAME draw.${topic} COMMAND ${MVFIELD_TEST_PYTHON} -B -m pytest -q -rs
      -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  else()
    add_test(NAME draw.${topic} COMMAND sh -c "echo 'needs python3 with numpy and pytest'; exit 77")
  endif()
  set_tests_properties(draw.${topic} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "MVFIELD_BUILD=${PROJECT_BINARY_DIR};MVFIELD_SANITIZE=$<BOOL:${MVFIELD_SANITIZE}>")
endforeach()
