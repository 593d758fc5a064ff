target_sources(mvfield PRIVATE builder.cpp methods.cpp plan.cpp presets.cpp rules.cpp settings.cpp)
