target_sources(mvfield PRIVATE cpu.cpp half_pixel_cache.cpp portable.cpp scorer.cpp)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  target_sources(mvfield PRIVATE
    avx2/box_sums.cpp
    avx2/exhaustive.cpp
    avx2/filters.cpp
    avx2/half_planes.cpp
    avx2/metrics.cpp
    avx2/steps.cpp
    avx2/table.cpp
    avx2/tree.cpp)
else()
  target_sources(mvfield PRIVATE avx2/absent.cpp)
endif()
