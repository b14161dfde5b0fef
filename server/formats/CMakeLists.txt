add_subdirectory(gdml)
add_subdirectory(mesh)
add_subdirectory(root)

add_library(xrayd_formats STATIC disk.c formats.c gather.c unread.c)
target_link_libraries(xrayd_formats PUBLIC xrayd_gdml xrayd_meshes xrayd_root)
