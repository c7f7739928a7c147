# A target of its own: unlike the method's kernels these keep subnormal numbers, as the CPU's statistics do.
add_library(apr_cuda_statistics STATIC cuda_statistics_plan.cu)
target_link_libraries(apr_cuda_statistics PUBLIC apr_cuda CUDA::cudart_static)
set_target_properties(apr_cuda_statistics PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
target_compile_options(apr_cuda_statistics PRIVATE --fmad=false --expt-relaxed-constexpr -Wno-deprecated-gpu-targets)
