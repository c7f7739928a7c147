apr_add_layer(base fmt::fmt libdeflate::libdeflate_shared nlohmann_json::nlohmann_json TBB::tbb)
target_compile_features(apr_base PUBLIC cxx_std_20)
target_link_libraries(apr_base PRIVATE ZLIB::ZLIB ${ISAL_LIBRARY})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS APR_VERSION="${PROJECT_VERSION}")
