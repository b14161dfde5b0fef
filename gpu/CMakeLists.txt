add_library(xrayd_base STATIC base/cores.c base/error.c base/hash.c base/memory.c base/nearest.c)
target_link_libraries(xrayd_base PUBLIC m Threads::Threads)

add_subdirectory(model)

add_library(xrayd_gpu STATIC
  control.c engine.c overlaps.c probe.c scene.c selection.c tone.c
  builder/bvh.c builder/siblings.c builder/separation.c builder/hull.c builder/csg.c builder/polar.c builder/polygon.c
  builder/program.c builder/protrusions.c builder/candidates.c builder/tags.c builder/shapes_faceted.c
  builder/shapes_mesh.c builder/shapes_quadric.c builder/shapes_revolved.c builder/solids.c builder/tables.c
  overlaps/depth.c overlaps/edges.c overlaps/search.c overlaps/pair.c overlaps/report.c)
target_link_libraries(xrayd_gpu PUBLIC xrayd_model)

add_subdirectory(cpu)
if(CMAKE_CUDA_COMPILER_LOADED)
  add_subdirectory(cuda)
else()
  target_sources(xrayd_gpu PRIVATE cuda/absent.c)
endif()
