if(TARGET mvfield-ffmpeg)
  find_package(PkgConfig)
  pkg_check_modules(AVFILTER QUIET IMPORTED_TARGET libavfilter libavutil)
endif()
if(TARGET PkgConfig::AVFILTER)
  add_executable(mestimate_oracle mestimate_oracle.cpp)
  target_link_libraries(mestimate_oracle PRIVATE PkgConfig::AVFILTER)
  set_target_properties(mestimate_oracle PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  mvfield_warnings(mestimate_oracle)
endif()

mvfield_python_tests(cli TOPICS
  commands contract damage display failures features inputs limits long_jobs nvdec oracles
  pictures real_files spans temporal tracks)
set_tests_properties(cli.nvdec PROPERTIES LABELS gpu)
