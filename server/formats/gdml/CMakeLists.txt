pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat>=2.4)

add_library(xrayd_gdml STATIC
  attributes.c booleans.c define.c document.c elements.c encoding.c entities.c entry.c expression.c gdml.c loop.c materials.c
  repeats.c resolve.c setup.c solids.c solids_flat.c solids_round.c solids_stacked.c structure.c tessellated.c
  units.c xml.c)
target_link_libraries(xrayd_gdml PUBLIC xrayd_upload xrayd_model PRIVATE PkgConfig::EXPAT PkgConfig::UTF8PROC)
