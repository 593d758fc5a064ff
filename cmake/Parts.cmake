# The optional parts. Under AUTO, one that would not build is left out, and left-out.txt in the build
# folder says why and how to get it. Under ON, that is an error.
set(trials ${PROJECT_BINARY_DIR}/trials)
file(MAKE_DIRECTORY ${trials})
file(WRITE ${PROJECT_BINARY_DIR}/left-out.txt "")

set(MVFIELD_FFMPEG_GIVES "compressed video (only Y4M, PGM and raw YUV are read)")
set(MVFIELD_X265_GIVES "me-encode")
set(MVFIELD_FREI0R_GIVES "the frei0r plugin")
set(MVFIELD_CUDA_GIVES "the CUDA back end, for NVIDIA's GPUs")
set(MVFIELD_HIP_GIVES "the HIP back end, for AMD's GPUs")

function(mvfield_note line)
  message(STATUS "${line}")
  file(APPEND ${PROJECT_BINARY_DIR}/left-out.txt "${line}\n")
endfunction()

function(mvfield_leave_out part why cure)
  if(NOT MVFIELD_${part})
    set(why "MVFIELD_${part} is OFF")
    set(cure "pass -DMVFIELD_${part}=AUTO")
  elseif(NOT MVFIELD_${part} STREQUAL "AUTO")
    message(FATAL_ERROR "MVFIELD_${part} is ON, but ${why}; ${cure}")
  endif()
  mvfield_note("Built without ${MVFIELD_${part}_GIVES}: ${why}; ${cure}.")
endfunction()

# mvfield_trial(RESULT NAME VERSION COMMAND...) runs a compiler, and logs it to trials/NAME.log.
# A success is kept until the command or the version changes. A failure is tried again.
function(mvfield_trial result name version)
  string(MD5 key "${version};${ARGN}")
  if(NOT EXISTS ${trials}/${key}.passed)
    execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${trials}
      RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
    list(JOIN ARGN " " command)
    file(WRITE ${trials}/${name}.log "${command}\n${output}")
    if(NOT status EQUAL 0)
      set(${result} FALSE PARENT_SCOPE)
      return()
    endif()
    file(TOUCH ${trials}/${key}.passed)
  endif()
  set(${result} TRUE PARENT_SCOPE)
endfunction()

# Whether a part's sources compile against its library, and a program links with that.
function(mvfield_try_sources result part)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\0\"\n")
  file(WRITE ${trials}/${part}.cpp ${ARGN})
  file(WRITE ${trials}/empty.cpp "int main() {}\n")
  separate_arguments(compile NATIVE_COMMAND "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  separate_arguments(link NATIVE_COMMAND "${CMAKE_EXE_LINKER_FLAGS}")
  set(includes ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${fmt_headers})
  list(TRANSFORM includes PREPEND -I)
  set(version "${CMAKE_CXX_COMPILER_VERSION};${${part}_VERSION};${${part}_libavcodec_VERSION}")
  mvfield_trial(works ${part} "${version}" ${CMAKE_CXX_COMPILER} ${compile} ${link} empty.cpp
    -Wl,--no-as-needed ${${part}_LDFLAGS} "-Wl,-rpath-link,${${part}_LIBRARY_DIRS}:" -o empty)
  if(works)
    mvfield_trial(works ${part} "${version}" ${CMAKE_CXX_COMPILER} ${compile} -std=c++20 -w
      -fsyntax-only ${${part}_CFLAGS} ${includes} ${part}.cpp)
  endif()
  set(${result} ${works} PARENT_SCOPE)
endfunction()

# mvfield_find_part(PART NEEDS words MODULES ... SOURCES ... [DEFINITIONS ...]) makes the target PkgConfig::PART of
# pkg-config's modules, and sets PART_WORKS. The sources are those that include their headers.
function(mvfield_find_part part)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "NEEDS" "MODULES;SOURCES;DEFINITIONS")
  set(${part}_WORKS FALSE PARENT_SCOPE)
  find_package(PkgConfig QUIET)
  unset(${part}_FOUND CACHE)  # The library may have changed since the last time.
  if(MVFIELD_${part} AND PkgConfig_FOUND)
    pkg_check_modules(${part} QUIET IMPORTED_TARGET ${the_MODULES})
  endif()
  if(NOT ${part}_FOUND)
    mvfield_leave_out(${part} "pkg-config does not find ${the_NEEDS}" "install that")
    return()
  endif()
  set(works TRUE)
  if(MVFIELD_${part} STREQUAL "AUTO")
    list(APPEND ${part}_CFLAGS ${the_DEFINITIONS})
    mvfield_try_sources(works ${part} ${the_SOURCES})
  endif()
  if(NOT works)
    mvfield_leave_out(${part} "a trial build failed (see ${trials}/${part}.log)"
      "install ${the_NEEDS}")
  endif()
  set(${part}_WORKS ${works} PARENT_SCOPE)
endfunction()
