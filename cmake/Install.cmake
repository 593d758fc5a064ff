# The component "library": both libraries, the headers, and the files for CMake and pkg-config.
# They name no absolute path, so an installed tree may be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mvfield)
configure_package_config_file(cmake/mvfieldConfig.cmake.in mvfieldConfig.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(mvfieldConfigVersion.cmake COMPATIBILITY SameMajorVersion)

file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_from_pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
  ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pc_folder ${prefix_from_pc_folder})
configure_file(cmake/mvfield.pc.in mvfield.pc @ONLY)

install(TARGETS mvfield EXPORT mvfield-static COMPONENT library)
install(TARGETS mvfield_shared EXPORT mvfield-shared COMPONENT library)
foreach(export IN ITEMS mvfield-static mvfield-shared)
  install(EXPORT ${export} NAMESPACE mvfield:: DESTINATION ${package_folder} COMPONENT library)
endforeach()
install(DIRECTORY include/mvfield DESTINATION include COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/mvfieldConfig.cmake
  ${PROJECT_BINARY_DIR}/mvfieldConfigVersion.cmake DESTINATION ${package_folder} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/mvfield.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
  COMPONENT library)
install(FILES LICENSE TYPE DOC COMPONENT library)

if(MVFIELD_TOOLS)
  install(TARGETS me-cli COMPONENT cli)
endif()
# The programs look for it in ../lib. It is under the GPL wherever FFmpeg is, so it stands apart.
if(TARGET mvfield-ffmpeg)
  install(TARGETS mvfield-ffmpeg DESTINATION lib COMPONENT ffmpeg)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
