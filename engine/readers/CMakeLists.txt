target_sources(apr_engine PRIVATE cropped_volume.cpp)
