apr_add_layer(jobs apr_tuning)
apr_optimise_fully(verify/structure_check.cpp)
apr_optimise_little(job_json.cpp)
