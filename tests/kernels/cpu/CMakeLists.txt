mvfield_test(cpu_kernels_test LIBRARIES mvfield_test_support SOURCES
  blends_test.cpp choice_test.cpp filters_test.cpp half_pixel_cache_test.cpp metrics_test.cpp
  stages_test.cpp temporal_test.cpp tree_test.cpp tuned_test.cpp)
set_target_properties(cpu_kernels_test PROPERTIES UNITY_BUILD ON)

get_property(sets GLOBAL PROPERTY MVFIELD_INSTRUCTION_SETS)
if("avx512" IN_LIST sets)
  target_compile_definitions(cpu_kernels_test PRIVATE MVFIELD_ALL_SIMD)
  target_sources(cpu_kernels_test PRIVATE avx512_model.cpp)
  set_source_files_properties(avx512_model.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-psabi)
endif()
