pkg_check_modules(PACK REQUIRED IMPORTED_TARGET libarchive)

add_library(gdml_testing STATIC promises.c sample.c)
target_link_libraries(gdml_testing PUBLIC xrayd_formats PkgConfig::CHECK PRIVATE PkgConfig::PACK)

foreach(part builder expression materials solids mesh large_mesh structure leniency faults limits files memory)
  add_unit_test(gdml_${part} SOURCES test_${part}.c LIBRARIES gdml_testing)
endforeach()
target_compile_definitions(test_gdml_materials PRIVATE DATA_FOLDER="${PROJECT_SOURCE_DIR}/gpu/model/data")
target_compile_definitions(test_gdml_memory PRIVATE FEATURES_FOLDER="${PROJECT_SOURCE_DIR}/tests/corpus/features")
target_link_options(test_gdml_memory PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)
