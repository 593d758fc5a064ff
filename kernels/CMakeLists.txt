mvfield_sources(host host/executor.cpp host/frame.cpp)
target_sources(mvfield PRIVATE reference/reference.cpp)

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
