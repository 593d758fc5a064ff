target_sources(mvfield PRIVATE cpu.cpp half_pixel_cache.cpp portable.cpp scorer.cpp)

target_sources(mvfield PRIVATE avx2/absent.cpp)
