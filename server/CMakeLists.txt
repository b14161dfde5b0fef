pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.71 nettle zlib)

add_subdirectory(cli)

add_library(
  xrayd_server STATIC
  daemon.c
  geometries.c
  log.c
  metrics.c
  metrics_page.c
  scene_cache.c
  service.c
  timestamp.c
  http/access.c
  http/connections.c
  http/exchange.c
  http/handle_endpoint.c
  http/handle_geometries.c
  http/handle_pages.c
  http/http.c
  http/http_request.c
  http/listener.c
  http/multipart.c
  http/reply.c
  http/routes.c
  limits/admission_queue.c
  limits/deadline.c
  limits/heap.c
  limits/memory_budget.c
  store/changes.c
  store/file.c
  store/record.c
  store/store.c)
target_compile_definitions(xrayd_server PUBLIC XRAYD_VERSION="${PROJECT_VERSION}")
target_link_libraries(xrayd_server PUBLIC xrayd_api xrayd_config xrayd_formats PkgConfig::SERVER_LIBRARIES)

add_executable(xrayd main.c)
target_link_libraries(xrayd PRIVATE xrayd_server xrayd_cli)
