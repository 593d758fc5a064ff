if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(sets avx2)
  if(MVFIELD_ALL_SIMD)
    list(APPEND sets avx512 sse41)
    target_compile_definitions(mvfield PRIVATE MVFIELD_ALL_SIMD)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(sets neon)
else()
  set(sets)
endif()
set_property(GLOBAL PROPERTY MVFIELD_INSTRUCTION_SETS ${sets})

foreach(set IN LISTS sets)
  target_sources(mvfield PRIVATE isa/${set}.cpp)
endforeach()
mvfield_sources(loops box_sums.cpp cpu.cpp half_pixel_cache.cpp instruction_sets.cpp isa/portable.cpp
  matcher.cpp scorer.cpp tuned.cpp)

# With only 16-byte vectors, GCC's higher levels make these kernels no faster, in twice the time.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(options -O1 -fpeel-loops -ftree-vectorize -fstrict-aliasing -finline-functions
    -finline-small-functions -findirect-inlining -fipa-sra -falign-loops)
  set_source_files_properties(isa/sse41.cpp TARGET_DIRECTORY mvfield PROPERTIES
    COMPILE_OPTIONS "$<${optimised}:${options}>")
endif()
