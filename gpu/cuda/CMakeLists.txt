target_sources(xrayd_gpu PRIVATE device.c jobs.c slots.c)

add_library(xrayd_cuda STATIC tone.cu trace32.cu trace64.cu)
# Division and square roots to two units in the last place, which the tracer's error estimate allows for.
target_compile_options(xrayd_cuda PRIVATE --prec-div=false --prec-sqrt=false --ftz=true -lineinfo --threads=0
                       -Xcompiler=-fno-exceptions,-fno-threadsafe-statics $<$<BOOL:${XRAYD_WERROR}>:--Werror=all-warnings>)
target_link_libraries(xrayd_gpu PRIVATE xrayd_cuda CUDA::cudart_static)
