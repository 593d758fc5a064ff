target_sources(mvfield PRIVATE
  audit.cpp
  backends.cpp
  buffer.cpp
  checks.cpp
  compensate.cpp
  conclusions.cpp
  cuts.cpp
  dense_flow.cpp
  engine.cpp
  estimator.cpp
  field.cpp
  forecast.cpp
  hints.cpp
  options.cpp
  scene_analyser.cpp
  similarity.cpp
  takeover.cpp
  tiles.cpp)

set_source_files_properties(backends.cpp TARGET_DIRECTORY mvfield
  PROPERTIES COMPILE_DEFINITIONS MVFIELD_VERSION="${PROJECT_VERSION}")

add_subdirectory(draw)
