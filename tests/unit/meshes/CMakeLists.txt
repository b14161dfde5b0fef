add_unit_test(meshes SOURCES test_meshes.c LIBRARIES xrayd_formats)
target_link_options(test_meshes PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
add_unit_test(pack SOURCES test_pack.c LIBRARIES xrayd_formats)
