target_sources(apr_engine PRIVATE host_buffer.cpp version.cpp volume.cpp)
set_source_files_properties(version.cpp TARGET_DIRECTORY apr_engine
    PROPERTIES COMPILE_DEFINITIONS APR_VERSION="${PROJECT_VERSION}")
