add_unit_test(config SOURCES test_config.c LIBRARIES xrayd_config)
