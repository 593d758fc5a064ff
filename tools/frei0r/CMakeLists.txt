find_path(MVFIELD_FREI0R_INCLUDE frei0r.h)
if(NOT MVFIELD_FREI0R_INCLUDE)
  message(STATUS "frei0r.h was not found: the frei0r plugin will not be built")
  return()
endif()

add_library(mvfield-frei0r MODULE plugin.cpp)
target_include_directories(mvfield-frei0r SYSTEM PRIVATE ${MVFIELD_FREI0R_INCLUDE})
target_link_libraries(mvfield-frei0r PRIVATE mvfield::static)
# oneTBB's workers may still be in our code when the host closes the plugin, so it stays loaded.
target_link_options(mvfield-frei0r PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
target_compile_definitions(mvfield-frei0r PRIVATE
  MVFIELD_MAJOR=${PROJECT_VERSION_MAJOR} MVFIELD_MINOR=${PROJECT_VERSION_MINOR})
set_target_properties(mvfield-frei0r PROPERTIES PREFIX "" OUTPUT_NAME mvfield
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/frei0r-1)
mvfield_warnings(mvfield-frei0r)

if(MVFIELD_INSTALL)
  install(TARGETS mvfield-frei0r DESTINATION lib/frei0r-1 COMPONENT frei0r)
endif()
