find_package(libdeflate REQUIRED)
find_package(ZLIB REQUIRED)

target_sources(apr_engine PRIVATE
    apr_writer.cpp checksum.cpp chunk_encoding.cpp libapr_attributes.cpp quantization.cpp safe_output.cpp
    studio_attribute.cpp temporary_files.cpp)
target_link_libraries(apr_engine PRIVATE libdeflate::libdeflate_shared ZLIB::ZLIB)
