mvfield_sources(gpu batch.cpp deriver.cpp dispatch.cpp executor.cpp frame.cpp shortcuts.cpp)
