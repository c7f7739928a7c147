apr_add_layer(jobs apr_tuning)
apr_optimise_fully(verify/comparison.cpp verify/error_places.cpp verify/error_totals.cpp)
apr_optimise_little(job_json.cpp)
