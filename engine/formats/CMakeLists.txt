apr_add_layer(formats apr_base)
target_include_directories(apr_formats SYSTEM PUBLIC $<BUILD_INTERFACE:${HDF5_C_INCLUDE_DIRS}>)
target_link_libraries(apr_formats PRIVATE ${HDF5_C_LIBRARIES} ${BLOSC_LIBRARY} ${ISAL_LIBRARY} ${LZ4_LIBRARY}
    libdeflate::libdeflate_shared pugixml::pugixml TIFF::TIFF zstd::libzstd_shared)

apr_optimise_fully(apr/blosc_encoder.cpp apr/reconstruction.cpp apr/row_reader.cpp readers/array/codecs.cpp
    readers/array/element_type.cpp readers/hdf5/filters.cpp specimen/specimen.cpp)
apr_optimise_little(apr/apr_summary.cpp apr/studio_attribute.cpp)
