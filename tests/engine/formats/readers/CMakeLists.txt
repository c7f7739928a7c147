find_package(libdeflate REQUIRED)
find_package(OpenJPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(zstd REQUIRED)

add_library(apr_reader_examples STATIC
    example_codecs.cpp example_hdf5.cpp example_jpeg_xr.cpp example_tiffs.cpp example_vendors.cpp
    example_zarr.cpp reader_checks.cpp tiff_builder.cpp)
target_include_directories(apr_reader_examples SYSTEM PUBLIC ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(apr_reader_examples
    PUBLIC apr_engine Qt6::Core ${HDF5_C_LIBRARIES} libdeflate::libdeflate_shared
    PRIVATE ${JXRGLUE_LIBRARY} ${JPEGXR_LIBRARY} ${ZIP_LIBRARY} openjp2 PNG::PNG zstd::libzstd_shared)
set_source_files_properties(example_jpeg_xr.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${JXRLIB_INCLUDE_DIR};-D__ANSI__")
target_compile_options(apr_reader_examples PRIVATE -O1)

apr_add_test(absent_chunks_test apr_reader_examples)
apr_add_test(chunk_cache_test apr_reader_examples)
apr_add_test(conventions_test apr_reader_examples)
apr_add_test(display_range_test apr_reader_examples)
apr_add_test(folder_test apr_reader_examples)
apr_add_test(hdf5_structure_test apr_reader_examples)
apr_add_test(hdf5_source_test apr_reader_examples)
apr_add_test(mutation_test apr_reader_examples)
apr_add_test(prefetch_test apr_reader_examples TIFF::TIFF)
apr_add_test(reported_files_test apr_reader_examples)
apr_add_test(tiff_test apr_reader_examples TIFF::TIFF)
apr_add_test(vendor_test apr_reader_examples)
apr_add_test(zarr_test apr_reader_examples)
