target_sources(apr_engine PRIVATE block.cpp block_cells.cpp block_channel.cpp block_geometry.cpp crop_reading.cpp
    sample_choice.cpp stack_input.cpp stack_sample.cpp)
set_source_files_properties(sample_choice.cpp TARGET_DIRECTORY apr_engine PROPERTIES COMPILE_OPTIONS -O3)
