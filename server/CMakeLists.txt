pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.71 nettle zlib)

add_subdirectory(cli)

add_library(
  xrayd_server STATIC
  daemon.c
  library.c
  log.c
  metrics.c
  registry.c
  service.c
  timestamp.c
  http/access.c
  http/connections.c
  http/exchange.c
  http/geometries.c
  http/http.c
  http/listener.c
  http/multipart.c
  http/pages.c
  http/questions.c
  http/reply.c
  http/request.c
  http/routes.c
  limits/allowance.c
  limits/gate.c
  limits/heap.c
  limits/patience.c
  store/changes.c
  store/files.c
  store/record.c
  store/store.c)
target_compile_definitions(xrayd_server PUBLIC XRAYD_VERSION="${PROJECT_VERSION}")
target_link_libraries(xrayd_server PUBLIC xrayd_api xrayd_config xrayd_formats PkgConfig::SERVER_LIBRARIES)

add_executable(xrayd main.c)
target_link_libraries(xrayd PRIVATE xrayd_server xrayd_cli)
