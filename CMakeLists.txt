cmake_minimum_required(VERSION 3.25)
project(mvfield VERSION 0.2.0 LANGUAGES C CXX DESCRIPTION "Block-matching motion estimation")

include(cmake/Options.cmake)
if(MVFIELD_TOOLS OR MVFIELD_INSTALL)
  include(GNUInstallDirs)
endif()
include(cmake/Compiler.cmake)
include(cmake/Parts.cmake)
include(cmake/Library.cmake)

add_subdirectory(search)
add_subdirectory(kernels)
add_subdirectory(engine)

if(MVFIELD_TOOLS OR MVFIELD_PYTHON)
  add_subdirectory(io)
endif()

if(MVFIELD_TOOLS)
  add_subdirectory(tools/me-cli)
  add_subdirectory(tools/me-encode)
  add_subdirectory(tools/frei0r)
endif()

if(MVFIELD_PYTHON)
  add_subdirectory(tools/python)
endif()

if(MVFIELD_INSTALL)
  include(cmake/Install.cmake)
endif()

if(MVFIELD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(samples)
endif()

if(MVFIELD_BENCHMARKS)
  add_subdirectory(tools/kernel-benchmarks)
endif()
