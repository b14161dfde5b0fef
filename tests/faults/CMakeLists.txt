# The daemon with faults.c between it and what can fail, and the endpoint in echo.c. It is not installed.
add_executable(xrayd_faulty ${PROJECT_SOURCE_DIR}/server/main.c echo.c faults.c)
set_target_properties(xrayd_faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(xrayd_faulty PRIVATE xrayd_server xrayd_cli)
foreach(function endpoint_find engine_alive engine_image engine_info engine_load engine_unload flock formats_read fsync mkdirat renameat unlinkat write)
  target_link_options(xrayd_faulty PRIVATE LINKER:--wrap=${function})
endforeach()
