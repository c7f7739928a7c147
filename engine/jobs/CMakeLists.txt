target_sources(apr_engine PRIVATE job.cpp job_status.cpp)
