pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(xrayd_config STATIC config.c flags.c help.c settings.c)
target_link_libraries(xrayd_config PUBLIC xrayd_base PRIVATE PkgConfig::JANSSON)
