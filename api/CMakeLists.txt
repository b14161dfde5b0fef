pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(API_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libpng libisal libxrl)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} viewer/*)
list(APPEND assets openapi.yaml)
add_custom_command(
  OUTPUT assets.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${assets}" -DOUTPUT=assets.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${assets}
  VERBATIM)
add_custom_target(generated DEPENDS assets.inc) # for the linter

add_library(
  xrayd_api STATIC
  answer.c assets.c assets.inc
  catalog/catalog.c catalog/elements.c catalog/frame.c catalog/names.c catalog/tree.c
  encode/colors.c encode/deflate.c encode/json.c encode/png.c encode/output.c encode/svg.c encode/table.c
  encode/text.c
  query/filter.c query/quantity.c query/query.c query/view.c query/window.c
  topics/budget.c topics/budget_parts.c topics/budget_plot.c topics/describe.c topics/inquiry.c
  topics/materials.c topics/overlaps.c topics/ray.c topics/render.c topics/slice.c topics/volumes.c)
target_include_directories(xrayd_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(xrayd_api PUBLIC xrayd_gpu PkgConfig::JANSSON PRIVATE PkgConfig::API_LIBRARIES)
