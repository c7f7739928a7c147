find_package(libdeflate REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)

target_sources(apr_engine PRIVATE
    apr_contents.cpp apr_file.cpp apr_summary.cpp apr_writer.cpp blosc_encoder.cpp cell_rows.cpp checksum.cpp
    chunk_encoding.cpp libapr_attributes.cpp quantization.cpp reconstruction.cpp
    safe_output.cpp source_metadata.cpp stored_cells.cpp stored_dataset.cpp studio_attribute.cpp temporary_files.cpp)
set_source_files_properties(blosc_encoder.cpp cell_rows.cpp reconstruction.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
target_link_libraries(apr_engine PRIVATE libdeflate::libdeflate_shared ZLIB::ZLIB zstd::libzstd_shared)
# JSON is slow to optimise and runs once.
set_source_files_properties(apr_summary.cpp studio_attribute.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_OPTIONS -O1)
