pkg_check_modules(CHECK IMPORTED_TARGET check)
if(NOT CHECK_FOUND)
  message(STATUS "Check was not found: the unit tests are not built")
  return()
endif()

# A Check program whose sources define test_suite().
function(add_unit_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${TEST_SOURCES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE unit_main ${TEST_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

add_library(unit_main STATIC unit/main.c)
target_link_libraries(unit_main PUBLIC PkgConfig::CHECK xrayd_base)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
