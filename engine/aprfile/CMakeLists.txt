find_package(zstd REQUIRED)

target_sources(apr_engine PRIVATE
    apr_contents.cpp apr_file.cpp apr_origin.cpp apr_summary.cpp apr_writer.cpp blosc_encoder.cpp
    chunk_encoding.cpp libapr_attributes.cpp quantization.cpp reconstruction.cpp row_reader.cpp
    source_metadata.cpp stored_cells.cpp stored_dataset.cpp studio_attribute.cpp)
set_source_files_properties(blosc_encoder.cpp reconstruction.cpp row_reader.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
target_link_libraries(apr_engine PRIVATE zstd::libzstd_shared)
# JSON is slow to optimise and runs once.
set_source_files_properties(apr_summary.cpp studio_attribute.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_OPTIONS -O1)
