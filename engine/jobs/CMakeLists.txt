apr_add_layer(jobs apr_tuning)
apr_optimise_fully(verify/comparison.cpp verify/structure_check.cpp verify/voxel_check.cpp)
# Lets its sums of errors vectorise. It starts no OpenMP threads.
set_property(SOURCE verify/voxel_check.cpp APPEND PROPERTY COMPILE_OPTIONS -fopenmp-simd)
apr_optimise_little(job_json.cpp)
