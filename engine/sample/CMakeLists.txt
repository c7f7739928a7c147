target_sources(apr_engine PRIVATE emitters.cpp photon_tile.cpp sample_stack.cpp sample_tiff.cpp)
set_source_files_properties(sample_stack.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
