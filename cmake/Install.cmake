# Installs the library, its headers, and the package for find_package(mvfield).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mvfield)
get_target_property(library_type mvfield TYPE)
configure_package_config_file(cmake/mvfieldConfig.cmake.in mvfieldConfig.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(mvfieldConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS mvfield EXPORT mvfieldTargets COMPONENT library)
install(DIRECTORY include/mvfield DESTINATION include COMPONENT library)
install(EXPORT mvfieldTargets NAMESPACE mvfield:: DESTINATION ${package_folder} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/mvfieldConfig.cmake
  ${PROJECT_BINARY_DIR}/mvfieldConfigVersion.cmake DESTINATION ${package_folder} COMPONENT library)
install(FILES LICENSE TYPE DOC COMPONENT library)
