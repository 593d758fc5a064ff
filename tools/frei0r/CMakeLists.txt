set(release -DMVFIELD_MAJOR=${PROJECT_VERSION_MAJOR} -DMVFIELD_MINOR=${PROJECT_VERSION_MINOR})
mvfield_find_part(FREI0R NEEDS "frei0r's header (frei0r-plugins-dev)" MODULES frei0r
  SOURCES plugin.cpp DEFINITIONS ${release})
if(NOT FREI0R_WORKS)
  return()
endif()

add_library(mvfield-frei0r MODULE plugin.cpp)
target_link_libraries(mvfield-frei0r PRIVATE mvfield::static PkgConfig::FREI0R)
# oneTBB's workers may still be in our code when the host closes the plugin, so it stays loaded.
target_link_options(mvfield-frei0r PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
target_compile_definitions(mvfield-frei0r PRIVATE ${release})
set_target_properties(mvfield-frei0r PROPERTIES PREFIX "" OUTPUT_NAME mvfield
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/frei0r-1)
mvfield_warnings(mvfield-frei0r)

if(MVFIELD_INSTALL)
  install(TARGETS mvfield-frei0r DESTINATION lib/frei0r-1 COMPONENT frei0r)
endif()
