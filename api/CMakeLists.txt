pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(API_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libpng libisal libxrl nettle zlib)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} viewer/*)
list(APPEND assets openapi.yaml)
add_custom_command(
  OUTPUT assets.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${assets}" -DOUTPUT=assets.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${assets}
  VERBATIM)
add_custom_target(generated DEPENDS assets.inc) # for the linter

file(GLOB endpoints CONFIGURE_DEPENDS endpoints/*.c)
add_library(
  xrayd_api STATIC
  assets.c assets.inc describe.c request.c ${endpoints}
  encode/colors.c encode/deflate.c encode/jsonx.c encode/output.c encode/picture.c encode/svg.c encode/table.c
  encode/text.c
  index/content_bounds.c index/elements.c index/names.c index/scene_index.c index/tree.c
  query/filter.c query/quantity.c query/query.c query/view.c query/window.c)
target_include_directories(xrayd_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(xrayd_api PUBLIC xrayd_gpu PkgConfig::JANSSON PRIVATE PkgConfig::API_LIBRARIES)
