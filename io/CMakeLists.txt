find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(mvfield_io STATIC
  buffer_pool.cpp csv_table.cpp ffmpeg_module.cpp field_writer.cpp hints.cpp image.cpp
  input_file.cpp mask.cpp output_file.cpp pgm.cpp raw.cpp rows.cpp stored_frame.cpp text.cpp
  video.cpp y4m.cpp flo.cpp numbered.cpp origin.cpp raw_names.cpp clashes.cpp interrupt.cpp
  mvf/convert.cpp mvf/frame.cpp mvf/header.cpp mvf/reader.cpp mvf/record.cpp mvf/series.cpp
  mvf/writer.cpp)
add_library(mvfield::io ALIAS mvfield_io)
# Most of a small file's compile time goes on the standard headers, which a unity build reads once.
set_target_properties(mvfield_io PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
set_source_files_properties(text.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_include_directories(mvfield_io PUBLIC ${PROJECT_SOURCE_DIR})
# Only fmt's headers: text.cpp compiles its code.
target_include_directories(mvfield_io SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(mvfield_io PUBLIC mvfield::mvfield PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
mvfield_warnings(mvfield_io)

if(MVFIELD_FFMPEG)
  add_subdirectory(ffmpeg)
endif()
