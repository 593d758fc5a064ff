mvfield_test(threads_test SOURCES threads_test.cpp LIBRARIES mvfield_test_support)

# check.sh builds and runs this under ThreadSanitizer.
add_executable(planted_race planted_race.cpp)
target_link_libraries(planted_race PRIVATE TBB::tbb)
set_target_properties(planted_race PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
mvfield_warnings(planted_race)
