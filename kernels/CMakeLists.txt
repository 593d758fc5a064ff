mvfield_sources(loops host/blender.cpp host/executor.cpp host/detail.cpp host/frame.cpp host/planes.cpp
  reference/reference.cpp)
if(MVFIELD_SANITIZE)  # Most of the tests' time goes here. Options of its own keep it apart.
  set_source_files_properties(reference/reference.cpp TARGET_DIRECTORY mvfield
    PROPERTIES COMPILE_OPTIONS -O1)
endif()

# Ninja needs only the OBJECT_DEPENDS of the one source that embeds a target's file. A dependency of
# the library would make all its other sources wait too.
function(mvfield_embeds target)
  if(NOT CMAKE_GENERATOR MATCHES Ninja)
    add_dependencies(mvfield ${target})
  endif()
endfunction()

add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(cuda)
add_subdirectory(hip)
