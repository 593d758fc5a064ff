find_package(Boost CONFIG REQUIRED COMPONENTS context)

# Kernels read planes of samples as words, which a GPU's compiler allows across launches.
add_library(mvfield_test_fibers STATIC fibers.cpp host_runtime.cpp wave32.cpp wave64.cpp)
target_link_libraries(mvfield_test_fibers PUBLIC mvfield_test_support PRIVATE Boost::context)
target_compile_options(mvfield_test_fibers PRIVATE ${MVFIELD_LIGHT_OPTIMISATION}
  PUBLIC -fno-strict-aliasing)
mvfield_warnings(mvfield_test_fibers)

mvfield_test(gpu_test SOURCES choice_test.cpp dispatch_test.cpp fallback_test.cpp pictures_test.cpp
  pipeline_test.cpp shortcuts_test.cpp sweep_test.cpp LIBRARIES mvfield_test_fibers GTest::gmock)
set_target_properties(gpu_test PROPERTIES UNITY_BUILD ON)
