target_sources(xrayd_gpu PRIVATE cpu.c pool.c)

# The tracer in both precisions, for one set of vector instructions.
function(add_kernels set)
  foreach(double 0 1)
    set(name xrayd_${set}_${double})
    add_library(${name} OBJECT kernels.c)
    target_compile_definitions(${name} PRIVATE KERNEL_SET=${set} TRACE_DOUBLE=${double})
    target_compile_options(${name} PRIVATE -fno-math-errno ${ARGN})
    target_sources(xrayd_gpu PRIVATE $<TARGET_OBJECTS:${name}>)
  endforeach()
endfunction()

add_kernels(baseline -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -ffp-contract=fast -mavx2 -mfma)
  add_kernels(avx512 -ffp-contract=fast -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl)
endif()
