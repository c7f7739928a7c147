find_package(TIFF REQUIRED)

target_sources(apr_engine PRIVATE photon_tile.cpp sample_stack.cpp sample_tiff.cpp)
target_link_libraries(apr_engine PRIVATE TIFF::TIFF)
set_source_files_properties(sample_stack.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
