add_executable(load_client load_client.c)
set_target_properties(load_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(load_client PRIVATE Threads::Threads)
