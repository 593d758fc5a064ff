mvfield_sources(plan plan/builder.cpp plan/methods.cpp plan/plan.cpp plan/presets.cpp plan/rules.cpp
  plan/settings.cpp)
target_sources(mvfield PRIVATE text.cpp)
set_source_files_properties(text.cpp TARGET_DIRECTORY mvfield PROPERTIES COMPILE_OPTIONS -O1)
