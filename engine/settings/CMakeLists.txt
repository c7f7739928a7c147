target_sources(apr_engine PRIVATE
    parameter_table.cpp parameter_text.cpp parameter_values.cpp presets.cpp settings.cpp settings_json.cpp)

# The presets are compiled in, so that the programs need no files beside them.
set(texts "")
foreach(name faint bright nuclei neurites spots)
    set(preset ${PROJECT_SOURCE_DIR}/resources/presets/${name}.json)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset})
    file(READ ${preset} text)
    string(APPEND texts "R\"json(${text})json\",\n")
endforeach()
file(CONFIGURE OUTPUT built_in_presets.inc CONTENT "${texts}" @ONLY)
# JSON is slow to optimise. Not -O0: the linker would take its templates for the readers too.
set_source_files_properties(presets.cpp settings_json.cpp TARGET_DIRECTORY apr_engine PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(presets.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
