target_sources(apr_engine PRIVATE
    backend_pool.cpp
    batch.cpp
    command_text.cpp
    existing_output.cpp
    file_stamp.cpp
    folder_watch.cpp
    job.cpp
    job_json.cpp
    job_queue.cpp
    job_status.cpp
    opened_job.cpp
    run_job.cpp
    scheduler.cpp
    summary_csv.cpp
    system_memory.cpp
)
set_source_files_properties(job_json.cpp TARGET_DIRECTORY apr_engine PROPERTIES COMPILE_OPTIONS -O1)
