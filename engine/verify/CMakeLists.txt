target_sources(apr_engine PRIVATE
    comparison.cpp error_places.cpp error_totals.cpp original.cpp report_json.cpp structure_check.cpp
    value_check.cpp verify.cpp)
set_source_files_properties(comparison.cpp error_places.cpp error_totals.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
