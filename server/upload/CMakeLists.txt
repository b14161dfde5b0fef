pkg_check_modules(UNPACK REQUIRED IMPORTED_TARGET libarchive libisal nettle)

add_library(xrayd_upload STATIC archive.c entry.c gzip.c path.c text.c upload.c)
target_link_libraries(xrayd_upload PUBLIC xrayd_base PRIVATE PkgConfig::UNPACK)
