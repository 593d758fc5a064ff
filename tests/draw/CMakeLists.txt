mvfield_test(draw_test SOURCES draw_test.cpp LIBRARIES mvfield_test_support)
target_compile_options(draw_test PRIVATE -O0)

mvfield_python_tests(draw TOPICS command frei0r)
