# Installs into the build folder, then builds and runs a sample as a project of its own.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME Package.Installs
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component library --prefix ${prefix})

add_test(NAME Package.IsFoundAndLinked
  COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${PROJECT_SOURCE_DIR}/samples ${CMAKE_CURRENT_BINARY_DIR}/samples
    --build-generator ${CMAKE_GENERATOR} --build-target two_frames
    --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      "-DCMAKE_EXE_LINKER_FLAGS=$<JOIN:$<TARGET_PROPERTY:mvfield,LINK_OPTIONS>, >"
    --test-command two_frames)

set_tests_properties(Package.Installs PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(Package.IsFoundAndLinked PROPERTIES FIXTURES_REQUIRED installed)
