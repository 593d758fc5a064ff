set(x265_sources x265/options.cpp x265/parameters.cpp x265/records.cpp x265/tags.cpp x265/x265.cpp)
mvfield_find_part(X265 NEEDS "x265 3.5 to 4.2 (libx265-dev)" MODULES x265>=3.5 SOURCES ${x265_sources})
if(NOT X265_WORKS)
  return()
endif()
# The records follow x265's internals, which a release may change without a change to its header.
if(X265_VERSION VERSION_GREATER_EQUAL 4.3 AND MVFIELD_X265 STREQUAL "AUTO")
  mvfield_leave_out(X265 "it has not been tested with x265 ${X265_VERSION}"
    "./check -DMVFIELD_X265=ON builds and tests it")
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

add_executable(me-encode coder.cpp command_line.cpp encode.cpp main.cpp outputs.cpp ${x265_sources})
target_link_libraries(me-encode PRIVATE
  mvfield_decisions PkgConfig::X265 CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)

mvfield_unity(mvfield_decisions)
mvfield_unity(me-encode ${MVFIELD_LEAST_OPTIMISATION})
mvfield_warnings(mvfield_decisions)
mvfield_warnings(me-encode)

if(TARGET mvfield-ffmpeg)
  add_dependencies(me-encode mvfield-ffmpeg)
endif()

# Linked with x265 it is under the GPL, so it stays out of the other components.
if(MVFIELD_INSTALL)
  install(TARGETS me-encode COMPONENT encode)
endif()
