find_package(libdeflate REQUIRED)
find_package(ZLIB REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)

target_sources(apr_engine PRIVATE checksum.cpp deflater.cpp host_buffer.cpp indices.cpp version.cpp volume.cpp)
target_link_libraries(apr_engine PRIVATE libdeflate::libdeflate_shared ZLIB::ZLIB ${ISAL_LIBRARY})
set_source_files_properties(version.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_DEFINITIONS APR_VERSION="${PROJECT_VERSION}")
