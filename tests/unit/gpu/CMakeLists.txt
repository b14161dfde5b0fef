add_library(tracer_tests STATIC generate.c inside.c models.c rig.c specimens.c verify.c)
target_link_libraries(tracer_tests PUBLIC xrayd_gpu unit_main)

foreach(topic solids booleans trees teams precision jobs engine limits overlaps)
  add_unit_test(gpu_${topic} SOURCES test_${topic}.c LIBRARIES tracer_tests)
endforeach()
