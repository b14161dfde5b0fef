add_unit_test(limits SOURCES test_limits.c LIBRARIES xrayd_server)
add_unit_test(multipart SOURCES test_multipart.c LIBRARIES xrayd_server)
add_unit_test(pool SOURCES test_pool.c LIBRARIES xrayd_gpu)
