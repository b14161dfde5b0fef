# `cmake --install`, and the .deb that `cpack` makes of it. The viewer is built into the program.
include(GNUInstallDirs)

install(TARGETS xrayd)
install(DIRECTORY api/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/xrayd
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES api/openapi.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/xrayd)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/xrayd FILES_MATCHING PATTERN *.json)
install(FILES deploy/xrayd.service DESTINATION lib/systemd/system)

# The program writes its man page, from the table of settings.
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:xrayd>\" --help=man COMMAND gzip -9n
                              OUTPUT_FILE \"${PROJECT_BINARY_DIR}/xrayd.1.gz\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/xrayd.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# The manual, and what it links to at the same relative paths.
install(FILES README.md Dockerfile TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY config deploy TYPE DOC FILES_MATCHING REGEX "\\.(json|ya?ml|conf|service)$")
install(DIRECTORY api/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/api PATTERN __pycache__ EXCLUDE)
install(FILES api/openapi.yaml DESTINATION ${CMAKE_INSTALL_DOCDIR}/api)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The xrayd project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A daemon that keeps detector geometries on a GPU, or on the CPU, and answers
with images, material budgets, single rays, slices and overlaps.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
