if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(sets avx2)
  if(MVFIELD_ALL_SIMD)
    list(APPEND sets avx512 sse41)
    set_source_files_properties(instruction_sets.cpp TARGET_DIRECTORY mvfield
      PROPERTIES COMPILE_DEFINITIONS MVFIELD_ALL_SIMD)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(sets neon)
else()
  set(sets)
endif()
set_property(GLOBAL PROPERTY MVFIELD_INSTRUCTION_SETS ${sets})

foreach(set IN LISTS sets ITEMS portable)
  target_sources(mvfield PRIVATE isa/${set}.cpp)
endforeach()
target_sources(mvfield PRIVATE
  box_sums.cpp cpu.cpp half_pixel_cache.cpp instruction_sets.cpp scorer.cpp tuned.cpp)
