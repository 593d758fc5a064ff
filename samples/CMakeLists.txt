# This folder is also a project of its own, which shows how to use an installed mvfield.
cmake_minimum_required(VERSION 3.25)
project(mvfield_samples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(mvfield 0.2 REQUIRED)
endif()

function(add_sample name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE mvfield::shared m)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
      C_STANDARD 99 C_EXTENSIONS OFF)
    mvfield_warnings(${name})
    add_test(NAME Samples.${name} COMMAND ${name})
  endif()
endfunction()

add_sample(two_frames two_frames.cpp)
foreach(sample IN ITEMS lookahead candidates gpu_frames)
  add_sample(${sample} ${sample}.cpp)
  add_sample(${sample}_c ${sample}.c)
endforeach()
