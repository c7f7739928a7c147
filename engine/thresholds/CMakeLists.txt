target_sources(apr_engine PRIVATE bright_preset.cpp li_threshold.cpp ratio_search.cpp
    streamed_counts.cpp target_ratio.cpp threshold_finder.cpp thresholds.cpp)
