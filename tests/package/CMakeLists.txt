# check.sh has the slower tests, of installed packages and of FetchContent.
add_test(NAME Package.ExportsOnlyThePublicSymbols
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh ${PROJECT_SOURCE_DIR}/include/mvfield
    $<TARGET_FILE:mvfield_shared> $<TARGET_FILE:mvfield>)
