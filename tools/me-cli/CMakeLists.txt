find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_executable(me-cli
  bench.cpp estimate.cpp filter.cpp jobs.cpp main.cpp outputs.cpp pictures.cpp report.cpp request.cpp
  resume.cpp verify.cpp command_line.cpp json.cpp)
target_link_libraries(me-cli PRIVATE
  mvfield::io CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
set_target_properties(me-cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
mvfield_warnings(me-cli)

# These run once, and optimising their libraries would take a good part of the build.
set_source_files_properties(command_line.cpp json.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g0")

if(TARGET mvfield-ffmpeg)
  add_dependencies(me-cli mvfield-ffmpeg)
endif()
