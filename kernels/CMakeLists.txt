target_sources(mvfield PRIVATE host/host_frame.cpp host/host_searcher.cpp reference/reference.cpp)

add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(cuda)
add_subdirectory(hip)
