if(NOT MVFIELD_X265)
  return()
endif()
# The records follow x265's internals, which other releases change.
mvfield_find_part(X265 x265>=3.5 x265<3.6)
if(NOT TARGET PkgConfig::X265)
  message(STATUS "x265 3.5 was not found: me-encode will not be built")
  return()
endif()
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# What we decide, which needs no x265.
add_library(mvfield_decisions STATIC lookahead/cu_tree.cpp lookahead/motion_search.cpp
  lookahead/planner.cpp lookahead/prefilter.cpp lookahead/references.cpp decide/blocks.cpp decide/chroma.cpp decide/decider.cpp
  decide/modes.cpp decide/neighbours.cpp decide/quadtree.cpp decide/quarter_planes.cpp
  decide/residual.cpp rate/bound.cpp rate/control.cpp x265/checker.cpp)
target_link_libraries(mvfield_decisions PUBLIC mvfield::io Threads::Threads)

add_executable(me-encode
  coder.cpp encode.cpp outputs.cpp x265/options.cpp x265/parameters.cpp x265/records.cpp
  x265/tags.cpp x265/x265.cpp
  command_line.cpp main.cpp)
target_link_libraries(me-encode PRIVATE
  mvfield_decisions PkgConfig::X265 CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)

set_target_properties(mvfield_decisions me-encode PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# These run once, and optimising their libraries would take a good part of the build.
set_source_files_properties(command_line.cpp main.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g0")
mvfield_warnings(mvfield_decisions)
mvfield_warnings(me-encode)

if(TARGET mvfield-ffmpeg)
  add_dependencies(me-encode mvfield-ffmpeg)
endif()

# Linked with x265 it is under the GPL, so it stays out of the other components.
if(MVFIELD_INSTALL)
  install(TARGETS me-encode COMPONENT encode)
endif()
