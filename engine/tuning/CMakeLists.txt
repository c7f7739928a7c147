apr_add_layer(tuning apr_compute apr_formats)
apr_optimise_fully(cache/sample_choice.cpp preview/lattice_reading.cpp preview/projection.cpp)
apr_optimise_little(presets.cpp settings/settings_json.cpp)

# The presets are compiled in, so that the programs need no files beside them.
set(texts "")
foreach(name faint compact lossless bright nuclei neurites spots)
    set(preset ${PROJECT_SOURCE_DIR}/resources/presets/${name}.json)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset})
    file(READ ${preset} text)
    string(APPEND texts "R\"json(${text})json\",\n")
endforeach()
file(CONFIGURE OUTPUT built_in_presets.inc CONTENT "${texts}" @ONLY)
set_source_files_properties(presets.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
