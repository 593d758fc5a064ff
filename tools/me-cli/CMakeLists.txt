find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_executable(me-cli
  bench.cpp estimate.cpp filter.cpp jobs.cpp main.cpp outputs.cpp pictures.cpp report.cpp request.cpp
  resume.cpp verify.cpp command_line.cpp json.cpp)
target_link_libraries(me-cli PRIVATE
  mvfield::io CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
mvfield_unity(me-cli ${MVFIELD_LEAST_OPTIMISATION})
mvfield_warnings(me-cli)
# It has a loop over pixels. Options of its own keep it out of the unity file.
set_source_files_properties(pictures.cpp PROPERTIES COMPILE_OPTIONS "${MVFIELD_USUAL_OPTIMISATION}")

if(TARGET mvfield-ffmpeg)
  add_dependencies(me-cli mvfield-ffmpeg)
endif()
