find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  native/estimator.cpp native/field.cpp native/files.cpp native/module.cpp native/picture.cpp
  native/analysis.cpp native/temporal.cpp)
target_link_libraries(_native PRIVATE mvfield::io)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN)
mvfield_unity(_native ${MVFIELD_LIGHT_OPTIMISATION})
foreach(library IN ITEMS nanobind-static nanobind-static-abi3)
  if(TARGET ${library})
    mvfield_unity(${library} ${MVFIELD_LIGHT_OPTIMISATION})
  endif()
endforeach()
mvfield_warnings(_native)
install(TARGETS _native DESTINATION mvfield COMPONENT python)

if(TARGET mvfield-ffmpeg)
  add_dependencies(_native mvfield-ffmpeg)
  set_target_properties(mvfield-ffmpeg PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS mvfield-ffmpeg DESTINATION mvfield COMPONENT python)
endif()

# The wheel carries oneTBB, under the name that the loader asks for, and its licence.
get_target_property(tbb TBB::tbb LOCATION)
file(REAL_PATH ${tbb} tbb)
get_filename_component(tbb_name ${tbb} NAME)
string(REGEX MATCH "^.*\\.so\\.[0-9]+" tbb_soname ${tbb_name})
install(PROGRAMS ${tbb} RENAME ${tbb_soname} DESTINATION mvfield COMPONENT python)
install(FILES /usr/share/doc/libtbb12/copyright RENAME oneTBB.copyright OPTIONAL
  DESTINATION mvfield/licenses COMPONENT python)
install(FILES /usr/share/common-licenses/Apache-2.0 OPTIONAL
  DESTINATION mvfield/licenses COMPONENT python)
