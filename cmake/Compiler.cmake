set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# A project that embeds this one keeps its own choices.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

  find_program(MVFIELD_CCACHE ccache)
  if(MVFIELD_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${MVFIELD_CCACHE})
  endif()
endif()

# Only the pixel kernels repay -O3. Other loops over pixels or blocks get the usual level, and code
# that runs once for a frame gets the light one, as tests do. A debug build keeps its own.
set(optimised "$<NOT:$<CONFIG:Debug>>")
set(MVFIELD_USUAL_OPTIMISATION "$<${optimised}:-O2>")
set(MVFIELD_LIGHT_OPTIMISATION "$<${optimised}:-O1>")
set(MVFIELD_LEAST_OPTIMISATION "$<${optimised}:-Og>")  # For the programs, which are mostly CLI11.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND MVFIELD_USUAL_OPTIMISATION -fvect-cost-model=dynamic)
  list(APPEND MVFIELD_LIGHT_OPTIMISATION -Wno-maybe-uninitialized)  # It guesses wrong at -O1.
  # Collecting garbage less often saves a sixth of the time to compile, for about 1 GB a job.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=600000>)
endif()

if(MVFIELD_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

function(mvfield_warnings target)
  set(flags -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")  # It blames us for what GCC 12's std::stable_sort calls.
    list(APPEND flags -Wno-deprecated-declarations)
  endif()
  if(MVFIELD_WERROR)
    list(APPEND flags -Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>")
endfunction()

# Compiles a target as one file. Half the time of a small file goes on the standard library's headers
# and templates, which is then spent once.
function(mvfield_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE ${ARGN})
endfunction()
