pkg_check_modules(ROOT_CODECS REQUIRED IMPORTED_TARGET zlib liblzma libzstd liblz4 libxxhash)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(xrayd_root STATIC ${sources})
target_link_libraries(xrayd_root PUBLIC xrayd_upload xrayd_model PRIVATE PkgConfig::ROOT_CODECS PkgConfig::UTF8PROC)
