target_sources(apr_engine PRIVATE report_json.cpp)
