# `cpack` makes Debian packages: "mvfield" of the library and me-cli, which link nothing copyleft,
# and "mvfield-NAME" of each other component.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mvfield project" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_COMPONENT_LIBRARY_GROUP core)
set(CPACK_COMPONENT_CLI_GROUP core)
set(CPACK_DEBIAN_CORE_PACKAGE_NAME mvfield)
set(CPACK_DEBIAN_CORE_DESCRIPTION "The library, its headers, and me-cli.")
set(CPACK_DEBIAN_CORE_PACKAGE_SUGGESTS "mvfield-ffmpeg, libtbb-dev")

set(CPACK_DEBIAN_FFMPEG_DESCRIPTION "Compressed video for me-cli. Under the GPL, as FFmpeg is.")
set(CPACK_DEBIAN_ENCODE_DESCRIPTION "me-encode, an HEVC encoder. Under the GPL, as x265 is.")
set(CPACK_DEBIAN_FREI0R_DESCRIPTION "A frei0r plugin that draws motion on a video.")
foreach(component IN ITEMS FFMPEG ENCODE FREI0R)
  set(CPACK_DEBIAN_${component}_PACKAGE_DEPENDS "mvfield (= ${PROJECT_VERSION})")
endforeach()

include(CPack)
