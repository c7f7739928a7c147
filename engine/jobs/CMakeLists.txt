target_sources(apr_engine PRIVATE
    backend_pool.cpp
    batch.cpp
    command_text.cpp
    existing_output.cpp
    file_stamp.cpp
    folder_watch.cpp
    input_check.cpp
    job.cpp
    job_json.cpp
    job_memory.cpp
    job_queue.cpp
    job_record.cpp
    job_status.cpp
    lanes.cpp
    opened_job.cpp
    run_job.cpp
    scheduler.cpp
    summary_csv.cpp
    system_memory.cpp
    work_tally.cpp
)
set_source_files_properties(job_json.cpp TARGET_DIRECTORY apr_engine PROPERTIES COMPILE_OPTIONS -O1)
