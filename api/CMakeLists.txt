pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(API_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libarchive libpng libisal libxrl nettle zlib)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} viewer/*)
list(APPEND assets openapi.yaml)
add_custom_command(
  OUTPUT assets.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${assets}" -DOUTPUT=assets.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${assets}
  VERBATIM)
add_custom_target(generated DEPENDS assets.inc) # for the linter

file(GLOB sources CONFIGURE_DEPENDS *.c encode/*.c endpoints/*.c index/*.c query/*.c)
add_library(xrayd_api STATIC assets.inc ${sources})
target_include_directories(xrayd_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(xrayd_api PUBLIC xrayd_gpu PkgConfig::JANSSON PRIVATE PkgConfig::API_LIBRARIES)
