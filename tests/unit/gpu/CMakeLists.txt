add_library(tracer_tests STATIC generate.c inside.c methods.c models.c rig.c specimens.c verify.c)
target_link_libraries(tracer_tests PUBLIC xrayd_gpu unit_main)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(suite ${suites})
  string(REGEX REPLACE "^test_(.*)\\.c$" "gpu_\\1" name ${suite})
  add_unit_test(${name} SOURCES ${suite} LIBRARIES tracer_tests)
endforeach()
