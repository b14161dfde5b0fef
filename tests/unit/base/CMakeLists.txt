add_unit_test(base_cores SOURCES test_cores.c)
add_unit_test(base_nearest SOURCES test_nearest.c)
