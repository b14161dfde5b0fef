pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat>=2.4)
if(SKBUILD)
  # auditwheel leaves expat to the system, where it may be missing or older than 2.4.
  find_library(EXPAT_ARCHIVE libexpat.a HINTS ${EXPAT_LIBDIR})
  if(EXPAT_ARCHIVE)
    set_property(TARGET PkgConfig::EXPAT PROPERTY INTERFACE_LINK_LIBRARIES ${EXPAT_ARCHIVE})
  endif()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(xrayd_gdml STATIC ${sources})
target_link_libraries(xrayd_gdml PUBLIC xrayd_upload xrayd_model PRIVATE PkgConfig::EXPAT PkgConfig::UTF8PROC)
