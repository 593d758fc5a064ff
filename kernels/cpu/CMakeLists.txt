target_sources(mvfield PRIVATE cpu.cpp)
