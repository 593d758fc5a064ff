set(sources arrows.cpp canvas.cpp draw.cpp legends.cpp lettering.cpp maps.cpp palettes.cpp style.cpp)
target_sources(mvfield PRIVATE ${sources})

# Without errno and traps to keep, the loops over pixels vectorise.
set_source_files_properties(${sources} TARGET_DIRECTORY mvfield
  PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
