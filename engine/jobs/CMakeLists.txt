apr_add_layer(jobs apr_tuning)
apr_optimise_fully(verify/comparison.cpp verify/error_measures.cpp)
apr_optimise_little(job_json.cpp)
