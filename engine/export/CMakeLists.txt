find_package(pugixml REQUIRED)
find_package(TIFF REQUIRED)

target_sources(apr_engine PRIVATE
    export.cpp hdf5_image_writer.cpp ome_tiff_writer.cpp ome_xml_writer.cpp vtkhdf_writer.cpp)
target_link_libraries(apr_engine PRIVATE pugixml::pugixml TIFF::TIFF)
