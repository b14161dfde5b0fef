pkg_check_modules(UNPACK REQUIRED IMPORTED_TARGET libarchive libisal nettle)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

add_library(xrayd_upload STATIC archive.c gzip.c lookup.c path.c upload.c)
target_link_libraries(xrayd_upload PUBLIC xrayd_base PRIVATE PkgConfig::UNPACK PkgConfig::UTF8PROC)
