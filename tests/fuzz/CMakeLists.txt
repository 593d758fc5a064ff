# check.sh configures this folder as a project of its own, with Clang.
cmake_minimum_required(VERSION 3.25)
project(mvfield_fuzz LANGUAGES CXX)

if(NOT PROJECT_IS_TOP_LEVEL)
  # Only so that clang-tidy finds the file.
  add_library(fuzz_parsers OBJECT EXCLUDE_FROM_ALL parsers.cpp)
  target_link_libraries(fuzz_parsers PRIVATE mvfield::io)
  return()
endif()

find_package(fmt REQUIRED)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

set(readers files/buffer_pool files/input_file files/output_file files/paths files/text
  video/ffmpeg_module video/image video/pgm video/raw video/raw_names video/y4m
  vectors/csv_table vectors/hints vectors/rows vectors/mvf/file vectors/mvf/frame
  vectors/mvf/header vectors/mvf/record vectors/mvf/series)
list(TRANSFORM readers REPLACE ".+" "${root}/io/\\0.cpp")
set(option_parsers search/text engine/options engine/draw/style search/plan/settings
  tools/me-cli/request)
list(TRANSFORM option_parsers REPLACE ".+" "${root}/\\0.cpp")
set_source_files_properties(${option_parsers} parsers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(fuzz-parsers parsers.cpp ${readers} ${option_parsers})
set_target_properties(fuzz-parsers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_features(fuzz-parsers PRIVATE cxx_std_20)
target_include_directories(fuzz-parsers PRIVATE ${root} ${root}/include)
target_compile_definitions(fuzz-parsers PRIVATE _GLIBCXX_ASSERTIONS)
target_link_libraries(fuzz-parsers PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

# The linker drops the functions that no parser calls, so the engine need not be built.
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz-parsers PRIVATE ${sanitizers} -O1 -gline-tables-only -ffunction-sections
  -fdata-sections)
target_link_options(fuzz-parsers PRIVATE ${sanitizers} -fuse-ld=lld LINKER:--gc-sections)
