mvfield_sources(control batch.cpp deriver.cpp dispatch.cpp executor.cpp frame.cpp pictures.cpp
  shortcuts.cpp)
