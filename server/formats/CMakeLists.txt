add_subdirectory(gdml)
target_sources(xrayd_gdml PRIVATE gdml/entry.c ../upload/text.c)
target_link_libraries(xrayd_gdml PRIVATE PkgConfig::UTF8PROC)

add_library(xrayd_formats STATIC formats.c)
target_link_libraries(xrayd_formats PUBLIC xrayd_gdml)
