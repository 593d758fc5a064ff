# This folder is also a project of its own, which shows how to use an installed mvfield.
cmake_minimum_required(VERSION 3.25)
project(mvfield_samples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(mvfield 0.1 REQUIRED)
endif()

foreach(sample IN ITEMS two_frames stream encoder_loop)
  add_executable(${sample} ${sample}.cpp)
  target_link_libraries(${sample} PRIVATE mvfield::mvfield)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${sample} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    mvfield_warnings(${sample})
    add_test(NAME Samples.${sample} COMMAND ${sample})
  endif()
endforeach()
