mvfield_find_part(FFMPEG libavformat>=59 libavcodec>=59 libavutil libswscale)
if(NOT TARGET PkgConfig::FFMPEG)
  message(STATUS "FFmpeg's libraries were not found: me-cli will read only Y4M, PGM and raw YUV")
  return()
endif()

add_library(mvfield-ffmpeg MODULE
  codec.cpp container.cpp demuxer.cpp libav.cpp module.cpp muxer.cpp nvdec.cpp opening.cpp pixels.cpp playback.cpp
  reader.cpp spans.cpp survey.cpp syntax.cpp tracks.cpp writer.cpp)
set_target_properties(mvfield-ffmpeg PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(mvfield-ffmpeg PRIVATE mvfield::io PkgConfig::FFMPEG Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(mvfield-ffmpeg PRIVATE LINKER:--exclude-libs,ALL,--gc-sections)
mvfield_warnings(mvfield-ffmpeg)
