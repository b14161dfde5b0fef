file(GLOB base CONFIGURE_DEPENDS base/*.c)
add_library(xrayd_base STATIC ${base})
target_link_libraries(xrayd_base PUBLIC m Threads::Threads)

add_subdirectory(model)

file(GLOB sources CONFIGURE_DEPENDS *.c batch/*.c builder/*.c overlaps/*.c raster/*.c)
add_library(xrayd_gpu STATIC ${sources})
target_link_libraries(xrayd_gpu PUBLIC xrayd_model)

add_subdirectory(cpu)
if(CMAKE_CUDA_COMPILER_LOADED)
  add_subdirectory(cuda)
else()
  target_sources(xrayd_gpu PRIVATE cuda/absent.c)
endif()
