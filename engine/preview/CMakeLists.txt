target_sources(apr_engine PRIVATE cost.cpp histogram.cpp lattice_reading.cpp particle_cloud.cpp preview.cpp
    preview_state.cpp smoothed_view.cpp stack_view.cpp trade_offs.cpp view_lattices.cpp)
set_source_files_properties(lattice_reading.cpp TARGET_DIRECTORY apr_engine PROPERTIES COMPILE_OPTIONS -O3)
