pkg_check_modules(PNG_READER REQUIRED IMPORTED_TARGET libpng)

add_unit_test(api_names SOURCES test_names.c LIBRARIES xrayd_api)
add_unit_test(api_encode SOURCES test_encode.c LIBRARIES xrayd_api PkgConfig::PNG_READER)
