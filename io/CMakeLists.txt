add_library(mvfield_io STATIC
  files/buffer_pool.cpp files/input_file.cpp files/ordered_work.cpp files/output_file.cpp
  files/paths.cpp files/program.cpp files/text.cpp
  video/damage.cpp video/display.cpp video/ffmpeg_module.cpp video/image.cpp video/mask.cpp
  video/nvdec.cpp video/pgm.cpp video/raw.cpp video/raw_names.cpp video/signatures.cpp
  video/video.cpp video/y4m.cpp
  vectors/csv_table.cpp vectors/field_writer.cpp vectors/flo.cpp vectors/hints.cpp
  vectors/mvf/convert.cpp vectors/mvf/file.cpp vectors/mvf/frame.cpp vectors/mvf/header.cpp
  vectors/mvf/record.cpp vectors/mvf/series.cpp vectors/origin.cpp vectors/rows.cpp)
add_library(mvfield::io ALIAS mvfield_io)
set_target_properties(mvfield_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
mvfield_unity(mvfield_io ${MVFIELD_USUAL_OPTIMISATION})
target_include_directories(mvfield_io PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(mvfield_io SYSTEM PUBLIC ${fmt_headers})
target_link_libraries(mvfield_io PUBLIC mvfield::mvfield PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(mvfield_io PRIVATE -ffunction-sections -fdata-sections)
mvfield_warnings(mvfield_io)

add_subdirectory(ffmpeg)
