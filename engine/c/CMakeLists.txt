target_sources(mvfield PRIVATE boundary.cpp draw.cpp estimator.cpp field.cpp options.cpp search.cpp)
