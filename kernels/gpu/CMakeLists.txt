target_sources(mvfield PRIVATE
  batch.cpp deriver.cpp dispatch.cpp frame.cpp layout.cpp searcher.cpp shortcuts.cpp
  uploader.cpp)
