# The library and the tests of its CPU kernels, alone, for a cross-compiler. See check.sh.
cmake_minimum_required(VERSION 3.25)
project(mvfield_on_arm CXX)

set(CMAKE_CXX_STANDARD 20)
add_subdirectory(../.. mvfield)
cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(../Test.cmake)
enable_testing()
add_subdirectory(../support support)
add_subdirectory(../kernels/cpu cpu)
