set(sources codec.cpp container.cpp demuxer.cpp libav.cpp module.cpp muxer.cpp nvdec.cpp opening.cpp
  pixels.cpp playback.cpp reader.cpp spans.cpp survey.cpp syntax.cpp tiles.cpp tracks.cpp
  versions.cpp writer.cpp)
mvfield_find_part(FFMPEG NEEDS "FFmpeg 5.1 to 9 (libavformat-dev, libavcodec-dev and libswscale-dev)"
  MODULES libavformat>=59.27 libavcodec libavutil libswscale SOURCES ${sources})
if(NOT FFMPEG_WORKS)
  return()
endif()

add_library(mvfield-ffmpeg MODULE ${sources})
set_target_properties(mvfield-ffmpeg PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(mvfield-ffmpeg PRIVATE mvfield::io PkgConfig::FFMPEG Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(mvfield-ffmpeg PRIVATE LINKER:--exclude-libs,ALL,--gc-sections)
mvfield_unity(mvfield-ffmpeg ${MVFIELD_LIGHT_OPTIMISATION})
mvfield_warnings(mvfield-ffmpeg)
