cmake_minimum_required(VERSION 3.25)
project(mvfield VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Block-matching motion estimation")

include(cmake/Options.cmake)
include(cmake/Compiler.cmake)

find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# Each folder adds its own sources.
add_library(mvfield)
add_library(mvfield::mvfield ALIAS mvfield)
target_compile_features(mvfield PUBLIC cxx_std_20)
target_include_directories(mvfield
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mvfield PRIVATE
  TBB::tbb Threads::Threads $<BUILD_INTERFACE:fmt::fmt-header-only>)
set_target_properties(mvfield PROPERTIES
  POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
mvfield_warnings(mvfield)

add_subdirectory(search)
add_subdirectory(kernels)
add_subdirectory(engine)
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
