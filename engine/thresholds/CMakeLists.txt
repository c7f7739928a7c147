target_sources(apr_engine PRIVATE image_series.cpp thresholds.cpp)
