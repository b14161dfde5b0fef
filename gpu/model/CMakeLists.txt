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

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(xrayd_model STATIC ${sources})
target_include_directories(xrayd_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(xrayd_model PUBLIC xrayd_base)
