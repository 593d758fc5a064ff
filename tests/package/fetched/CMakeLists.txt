# A project that embeds mvfield. It lacks what the tools need, and its settings must stay its own.
cmake_minimum_required(VERSION 3.25)
project(fetched LANGUAGES C CXX)
include(FetchContent)

foreach(package IN ITEMS CLI11 nlohmann_json PkgConfig GTest)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()

function(note_settings result)
  foreach(name IN ITEMS BUILD_TYPE CXX_STANDARD CXX_FLAGS CXX_COMPILER_LAUNCHER INSTALL_LIBDIR
      EXPORT_COMPILE_COMMANDS RUNTIME_OUTPUT_DIRECTORY)
    list(APPEND settings "${name}=${CMAKE_${name}}")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

note_settings(before)
FetchContent_Declare(mvfield GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(mvfield)
note_settings(after)
if(NOT before STREQUAL after OR TARGET me-cli OR EXISTS ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
  message(FATAL_ERROR "mvfield changed this project: ${before} became ${after}")
endif()

foreach(language IN ITEMS c cpp)
  add_executable(sample_${language} ${mvfield_SOURCE_DIR}/samples/candidates.${language})
  target_link_libraries(sample_${language} PRIVATE mvfield::mvfield)
endforeach()
