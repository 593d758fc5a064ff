if(NOT TARGET mvfield_hip_kernels)
  return()
endif()
get_property(targets GLOBAL PROPERTY MVFIELD_HIP_TARGETS)
get_property(clang GLOBAL PROPERTY MVFIELD_HIP_CLANG)
set(gpus ${targets})
list(FILTER gpus EXCLUDE REGEX generic)
list(APPEND gpus gfx1100)
list(GET gpus 0 first_target)
list(JOIN targets " " targets)

mvfield_test(hip_device_test SOURCES device_test.cpp LIBRARIES mvfield_test_support LABELS gpu)

if(MVFIELD_TEST_PYTHON)
  add_test(NAME hip_machine_code COMMAND ${MVFIELD_TEST_PYTHON} -B -m pytest -q -rs
    -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_machine_code.py)
else()
  add_test(NAME hip_machine_code COMMAND sh -c "echo 'needs python3 with pytest'; exit 77")
endif()
set_tests_properties(hip_machine_code PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
  "MVFIELD_HIP_TARGETS=${targets};MVFIELD_HIP_CLANG=${clang};MVFIELD_BUILD=${PROJECT_BINARY_DIR}")

mvfield_test(hip_test SOURCES kernels_test.cpp modelled_kernels.cpp
  LIBRARIES mvfield_test_fibers GTest::gmock)

find_path(MVFIELD_HIP_HEADERS hip/hip_runtime_api.h HINTS /opt/rocm/include)
find_library(MVFIELD_HIP_RUNTIME amdhip64 HINTS /opt/rocm/lib)
if(NOT MVFIELD_HIP_HEADERS OR NOT MVFIELD_HIP_RUNTIME)
  add_test(NAME hip_runtime COMMAND sh -c "echo 'needs libamdhip64-dev'; exit 77")
  set_tests_properties(hip_runtime PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# A double has the real runtime's name, so each needs a folder of its own.
function(hip_double name)
  set(target mvfield_${name}_hip)
  add_library(${target} SHARED ${name}_runtime.cpp)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 7
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(${target} SYSTEM PUBLIC ${MVFIELD_HIP_HEADERS})
  target_compile_definitions(${target} PUBLIC __HIP_PLATFORM_AMD__)
  target_compile_options(${target} PRIVATE -O1)
  mvfield_warnings(${target})
endfunction()

hip_double(broken)
target_compile_definitions(mvfield_broken_hip PRIVATE MVFIELD_FIRST_TARGET="${first_target}")
mvfield_python_tests(hip TOPICS fallback
  ENVIRONMENT MVFIELD_BROKEN_HIP=${CMAKE_CURRENT_BINARY_DIR}/broken)

# The back end prefers a runtime that is loaded already.
hip_double(fake)
target_sources(hip_test PRIVATE declarations_test.cpp runtime_test.cpp)
target_link_libraries(hip_test PRIVATE mvfield_fake_hip ${CMAKE_DL_LIBS})
set_source_files_properties(declarations_test.cpp PROPERTIES
  COMPILE_DEFINITIONS MVFIELD_REAL_HIP="${MVFIELD_HIP_RUNTIME}")
set_source_files_properties(runtime_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "MVFIELD_FIRST_TARGET=\"${first_target}\"")
