apr_add_layer(formats apr_base)
target_include_directories(apr_formats SYSTEM PUBLIC $<BUILD_INTERFACE:${HDF5_C_INCLUDE_DIRS}>)
target_link_libraries(apr_formats PRIVATE $<LINK_ONLY:hwy::hwy> ${HDF5_C_LIBRARIES} ${BLOSC_LIBRARY} ${ISAL_LIBRARY} ${LZ4_LIBRARY}
    ${JXRGLUE_LIBRARY} ${JPEGXR_LIBRARY} ${ZIP_LIBRARY} libdeflate::libdeflate_shared openjp2 PNG::PNG
    JsonCpp::JsonCpp liblzf::liblzf pugixml::pugixml TIFF::TIFF zstd::libzstd_shared)
# jxrlib's headers have common names and macros, so only this file sees them.
set_source_files_properties(readers/vendor/jpeg_xr.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem;${JXRLIB_INCLUDE_DIR};-D__ANSI__" SKIP_PRECOMPILE_HEADERS ON)

apr_optimise_fully(apr/blosc_encoder.cpp apr/cell_summary.cpp apr/gaps.cpp apr/own_frame.cpp
    apr/reconstruction.cpp apr/row_reader.cpp export/row_deflater.cpp readers/array/codecs.cpp
    readers/array/element_type.cpp readers/hdf5/filters.cpp specimen/specimen.cpp)
apr_optimise_little(apr/apr_summary.cpp apr/studio_attribute.cpp export/ome_zarr_metadata.cpp)
