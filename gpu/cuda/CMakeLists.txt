file(GLOB kernels CONFIGURE_DEPENDS *.cu)
file(GLOB others CONFIGURE_DEPENDS *.c)
list(FILTER others EXCLUDE REGEX "absent\\.c$")
target_sources(xrayd_gpu PRIVATE ${others})

add_library(xrayd_cuda STATIC ${kernels})
# Division and square roots to two units in the last place, which the tracer's error estimate allows for.
target_compile_options(xrayd_cuda PRIVATE --prec-div=false --prec-sqrt=false --ftz=true -lineinfo --threads=0
                       -Xcompiler=-fno-exceptions,-fno-threadsafe-statics $<$<BOOL:${XRAYD_WERROR}>:--Werror=all-warnings>)
target_link_libraries(xrayd_gpu PRIVATE xrayd_cuda CUDA::cudart_static)
