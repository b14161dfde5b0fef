# tests/fuzz/run sets this, with clang, the sanitizers and coverage for the whole build.
option(XRAYD_FUZZ "Build the libFuzzer targets" OFF)

# Without the option the sources are only compiled, so that they cannot fall behind.
function(add_fuzzer name)
  if(XRAYD_FUZZ)
    add_executable(fuzz_${name} ${name}.c ${ARGN})
    set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c ${ARGN})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE xrayd_formats xrayd_api)
endfunction()

add_fuzzer(expression)
add_fuzzer(query subject.c)
add_fuzzer(reader subject.c mutator.c verify.c)
add_fuzzer(root reader.c subject.c verify.c)
add_fuzzer(mesh subject.c verify.c)
if(XRAYD_FUZZ)
  target_compile_definitions(xrayd_gdml PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()
