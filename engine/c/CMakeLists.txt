target_sources(mvfield PRIVATE boundary.cpp estimator.cpp field.cpp options.cpp search.cpp)
