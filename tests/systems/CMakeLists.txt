if(NOT MVFIELD_SANITIZE)  # They run none of our code.
  mvfield_python_tests(systems TOPICS parts)
endif()
