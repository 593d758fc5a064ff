# A project in C alone, which links an installed mvfield.
cmake_minimum_required(VERSION 3.25)
project(installed LANGUAGES C)

if(STATIC)
  enable_language(CXX)
  find_package(mvfield 0.1 REQUIRED COMPONENTS static)
  set(library mvfield::static)
else()
  set(CMAKE_DISABLE_FIND_PACKAGE_TBB ON)
  find_package(mvfield 0.1 REQUIRED)
  set(library mvfield::mvfield)
endif()

add_executable(sample ${SAMPLES}/lookahead.c)
target_link_libraries(sample PRIVATE ${library} m)
