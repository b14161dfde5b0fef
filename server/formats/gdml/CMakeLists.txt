pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat>=2.4)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(xrayd_gdml STATIC ${sources})
target_link_libraries(xrayd_gdml PUBLIC xrayd_upload xrayd_model PRIVATE PkgConfig::EXPAT PkgConfig::UTF8PROC)
