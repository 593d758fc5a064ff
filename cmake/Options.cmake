option(MVFIELD_TESTS "Build the tests" OFF)
option(MVFIELD_BENCHMARKS "Build the kernel benchmarks" OFF)
option(MVFIELD_WERROR "Treat warnings as errors" OFF)
option(MVFIELD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

foreach(part FFMPEG CUDA HIP)
  set(MVFIELD_${part} AUTO CACHE STRING "Build with ${part}: ON, OFF, or AUTO for where it is found")
  set_property(CACHE MVFIELD_${part} PROPERTY STRINGS AUTO ON OFF)
endforeach()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
