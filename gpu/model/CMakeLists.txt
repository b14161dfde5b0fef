add_library(xrayd_model STATIC model.c)
target_link_libraries(xrayd_model PUBLIC xrayd_base)
