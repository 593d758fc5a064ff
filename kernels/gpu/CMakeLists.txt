mvfield_sources(gpu batch.cpp deriver.cpp dispatch.cpp executor.cpp frame.cpp pictures.cpp
  shortcuts.cpp)
