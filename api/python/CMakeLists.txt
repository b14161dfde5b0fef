add_executable(xrayd-pack pack.c)
target_link_libraries(xrayd-pack PRIVATE xrayd_server)

# What the wheel holds besides the Python files.
if(SKBUILD)
  install(TARGETS xrayd xrayd-pack DESTINATION xrayd/bin COMPONENT wheel)
  install(PROGRAMS xrayd/__main__.py RENAME xrayd DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
