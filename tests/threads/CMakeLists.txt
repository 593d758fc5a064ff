mvfield_test(threads_test SOURCES threads_test.cpp LIBRARIES mvfield_test_support)

# check.sh builds and runs this under ThreadSanitizer.
add_executable(planted_race planted_race.cpp)
target_link_libraries(planted_race PRIVATE TBB::tbb)
set_target_properties(planted_race PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
mvfield_warnings(planted_race)

get_property(sets GLOBAL PROPERTY MVFIELD_INSTRUCTION_SETS)
if(MVFIELD_THREADS_CHECK AND "avx512" IN_LIST sets)
  set(isa ${PROJECT_SOURCE_DIR}/kernels/cpu/isa)
  set_source_files_properties(${isa}/avx512.cpp ${isa}/sse41.cpp TARGET_DIRECTORY mvfield
    PROPERTIES HEADER_FILE_ONLY ON)
  target_sources(mvfield PRIVATE fewer_sets.cpp)
endif()
