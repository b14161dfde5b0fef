pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.71 nettle zlib)

add_subdirectory(cli)

file(GLOB sources CONFIGURE_DEPENDS *.c http/*.c limits/*.c store/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(xrayd_server STATIC ${sources})
target_compile_definitions(xrayd_server PUBLIC XRAYD_VERSION="${PROJECT_VERSION}")
target_link_libraries(xrayd_server PUBLIC xrayd_api xrayd_config xrayd_formats PkgConfig::SERVER_LIBRARIES)
# For limits/metered_heap.c.
target_link_options(xrayd_server INTERFACE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--undefined=__wrap_malloc)

add_executable(xrayd main.c)
target_link_libraries(xrayd PRIVATE xrayd_server xrayd_cli)
