add_library(xrayd_base STATIC base/error.c base/memory.c base/nearest.c model.c)
target_link_libraries(xrayd_base PUBLIC m Threads::Threads)

add_library(xrayd_gpu INTERFACE)
target_link_libraries(xrayd_gpu INTERFACE xrayd_base)
