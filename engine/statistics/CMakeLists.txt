set(sources float_voxels.cpp magnitudes.cpp noise.cpp statistics_plan.cpp tile_grid.cpp tile_noise.cpp
    volume_summary.cpp)
target_sources(apr_engine PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
