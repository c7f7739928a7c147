target_sources(apr_engine PRIVATE local_scale.cpp smoothing.cpp)
