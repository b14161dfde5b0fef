pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat>=2.4)

# Turns the rows of data/NAME.tsv, after its heading, into C initialisers in NAME.inc.
function(tabulate name row_pattern row_initialiser)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${name}.tsv)
  file(STRINGS data/${name}.tsv rows)
  list(POP_FRONT rows)
  list(TRANSFORM rows REPLACE "([0-9.e+-]+):([^: ]+):([^: ]+)" "{\\1, \\2, \\3},")
  list(TRANSFORM rows REPLACE "${row_pattern}" "${row_initialiser}")
  list(JOIN rows "\n" text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "${text}\n")
endfunction()

set(cell "([^\t]+)")
tabulate(nist-materials "^${cell}\t${cell}\t${cell}\t${cell}\t${cell}$" "{\"\\1\", \\2, {\\5}},")
tabulate(isotope-masses "^${cell}\t${cell}\t${cell}$" "{\\1, \\2, \\3},")

add_library(xrayd_gdml STATIC
  assemble.c attributes.c booleans.c cells.c define.c divisions.c document.c elements.c entities.c
  expression.c gdml.c loop.c materials.c matter.c mesh.c mesh_edges.c mesh_shells.c mesh_weld.c names.c outline.c reader.c
  repeats.c replicas.c resolve.c setup.c shapes.c solids.c solids_flat.c solids_round.c solids_stacked.c structure.c tessellated.c units.c
  xml.c)
target_include_directories(xrayd_gdml PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(xrayd_gdml PUBLIC xrayd_upload xrayd_model PRIVATE PkgConfig::EXPAT)
