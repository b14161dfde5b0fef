pkg_check_modules(PARTS_JSON REQUIRED IMPORTED_TARGET jansson)

add_library(xrayd_meshes STATIC materials.c meshes.c obj.c parts.c patterns.c pieces.c ply.c ply_header.c polygon.c stl.c words.c)
target_link_libraries(xrayd_meshes PUBLIC xrayd_upload xrayd_model PRIVATE xrayd_gdml PkgConfig::PARTS_JSON PkgConfig::UTF8PROC)
