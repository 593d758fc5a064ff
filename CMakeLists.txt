cmake_minimum_required(VERSION 3.25)
project(mvfield VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Block-matching motion estimation")

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Compiler.cmake)
include(cmake/Library.cmake)

add_subdirectory(search)
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(engine/c)
add_subdirectory(io)
add_subdirectory(tools/me-cli)

include(cmake/Install.cmake)

if(MVFIELD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(samples)
endif()

if(MVFIELD_BENCHMARKS)
  add_subdirectory(tools/benchmarks)
endif()
