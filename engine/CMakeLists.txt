target_sources(mvfield PRIVATE
  backends.cpp
  buffer.cpp
  checks.cpp
  conclusions.cpp
  engine.cpp
  estimator.cpp
  field.cpp
  hints.cpp
  options.cpp)

set_source_files_properties(backends.cpp TARGET_DIRECTORY mvfield
  PROPERTIES COMPILE_DEFINITIONS MVFIELD_VERSION="${PROJECT_VERSION}")
