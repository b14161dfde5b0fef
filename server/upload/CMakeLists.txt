pkg_check_modules(UNPACK REQUIRED IMPORTED_TARGET libarchive libisal liblzma libzstd nettle)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_package(BZip2 REQUIRED)
find_package(Iconv REQUIRED) # glibc's, or GNU libiconv where that header comes first, as in conda

add_library(xrayd_upload STATIC archive.c codecs.c decompress.c lookup.c members.c pack.c path.c upload.c)
target_link_libraries(xrayd_upload PUBLIC xrayd_base Iconv::Iconv
                      PRIVATE BZip2::BZip2 PkgConfig::UNPACK PkgConfig::UTF8PROC)
