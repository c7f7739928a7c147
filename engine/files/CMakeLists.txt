target_sources(apr_engine PRIVATE safe_output.cpp temporary_files.cpp)
