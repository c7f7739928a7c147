find_package(libdeflate REQUIRED)
find_package(pugixml REQUIRED)
find_package(TIFF REQUIRED)
find_package(zstd REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)

target_sources(apr_engine PRIVATE
    cropped_volume.cpp description_json.cpp description_text.cpp find_sources.cpp foreign_formats.cpp
    image_series.cpp image_source.cpp read_failure.cpp
    array/array_source.cpp array/axes.cpp array/block.cpp array/chunk_cache.cpp array/chunk_census.cpp
    array/codecs.cpp array/element_type.cpp array/input_file.cpp array/lost_chunks.cpp
    array/raw_chunks.cpp array/region.cpp array/stored_image.cpp array/voxel_rows.cpp
    text/file_names.cpp text/json.cpp text/plain_text.cpp text/units.cpp text/xml.cpp
    tiff/conventions.cpp tiff/imagej.cpp tiff/lsm.cpp tiff/meta_morph.cpp tiff/micro_manager.cpp
    tiff/ndtiff_index.cpp
    tiff/ome_members.cpp tiff/ome_tiff.cpp tiff/ome_xml.cpp tiff/page_layout.cpp tiff/page_reader.cpp
    tiff/plain_tiff.cpp tiff/scan_image.cpp tiff/shaped.cpp tiff/tiff_array.cpp tiff/tiff_decoder.cpp
    tiff/tiff_directory.cpp tiff/tiff_file.cpp tiff/tiff_set.cpp
    folder/file_grid.cpp folder/folder_sources.cpp folder/name_fields.cpp folder/name_pattern.cpp
    folder/tiff_folder.cpp
    hdf5/any_dataset.cpp hdf5/big_data_viewer.cpp hdf5/dataset.cpp hdf5/dataset_facts.cpp
    hdf5/dataset_grid.cpp hdf5/filters.cpp hdf5/imaris.cpp
    zarr/array_metadata.cpp zarr/chunk_files.cpp zarr/ome_zarr.cpp zarr/zarr_array.cpp)
target_link_libraries(apr_engine PRIVATE
    libdeflate::libdeflate_shared pugixml::pugixml TIFF::TIFF zstd::libzstd_shared ${ISAL_LIBRARY} ${LZ4_LIBRARY})
if(NOT APR_SANITIZE)
    set_source_files_properties(array/codecs.cpp array/element_type.cpp hdf5/filters.cpp
        TARGET_DIRECTORY apr_engine PROPERTIES COMPILE_OPTIONS -O3)
endif()
