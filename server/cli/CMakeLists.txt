add_library(xrayd_cli STATIC arguments.c cli.c progress_bar.c usage.c)
target_link_libraries(xrayd_cli PUBLIC xrayd_server)
