# The static library, to which each folder adds its sources, and a shared one of the same objects.
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

add_library(mvfield STATIC)
target_include_directories(mvfield PRIVATE ${PROJECT_SOURCE_DIR})
# Only fmt's headers: search/text.cpp compiles its code.
get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(mvfield SYSTEM PRIVATE ${fmt_headers})
set_target_properties(mvfield PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME static
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_definitions(mvfield PRIVATE MVFIELD_RELEASE="${PROJECT_VERSION}")
# Without errno and traps to keep, the drawings' loops over pixels vectorise.
target_compile_options(mvfield PRIVATE -fno-math-errno -fno-trapping-math)
# So that the FFmpeg module, which calls one function, does not take in the whole library.
target_compile_options(mvfield PRIVATE -ffunction-sections -fdata-sections)
mvfield_warnings(mvfield)
# A project that embeds this one may have no build type, and would get a search many times too slow.
target_compile_options(mvfield PRIVATE "$<$<CONFIG:>:-O3;-DNDEBUG>")

# Adds sources to one of two unity files. `control` is for code that runs once for a frame or a call,
# and `loops` for code that visits blocks or pixels.
function(mvfield_sources group)
  target_sources(mvfield PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY mvfield PROPERTIES UNITY_GROUP ${group})
endfunction()
set(unity ${PROJECT_BINARY_DIR}/CMakeFiles/mvfield.dir/Unity/unity)
set_source_files_properties(${unity}_control_cxx.cxx PROPERTIES
  COMPILE_OPTIONS "${MVFIELD_LIGHT_OPTIMISATION}")
set_source_files_properties(${unity}_loops_cxx.cxx PROPERTIES
  COMPILE_OPTIONS "${MVFIELD_USUAL_OPTIMISATION}")

set(exports ${PROJECT_BINARY_DIR}/exports.map)
configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map ${exports} @ONLY)
add_library(mvfield_shared SHARED $<TARGET_OBJECTS:mvfield>)
# oneTBB's workers may still be in our code when a plugin that links it is closed, so it stays.
target_link_options(mvfield_shared PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(mvfield_shared PROPERTIES
  OUTPUT_NAME mvfield EXPORT_NAME shared LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(NOT MVFIELD_INSTALL)
  set_target_properties(mvfield_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

foreach(library IN ITEMS mvfield mvfield_shared)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

add_library(mvfield::mvfield ALIAS mvfield)
add_library(mvfield::static ALIAS mvfield)
add_library(mvfield::shared ALIAS mvfield_shared)
