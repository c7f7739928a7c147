add_library(apr_cuda STATIC)
apr_expose_headers(cuda)
target_link_libraries(apr_cuda PUBLIC apr_compute)

if(NOT APR_CUDA)
    target_sources(apr_cuda PRIVATE gpus_without_cuda.cpp)
    return()
endif()

find_package(CUDAToolkit REQUIRED)
set(kernels emit_kernels.cu filter_kernels.cu item_kernels.cu limit_kernels.cu smoothing_kernels.cu team_kernels.cu)
target_sources(apr_cuda PRIVATE ${kernels} statistics/cuda_statistics_plan.cu
    cuda_backend.cpp cuda_gpus.cpp downloader.cpp resources.cpp uploader.cpp)
target_link_libraries(apr_cuda PRIVATE CUDA::cudart_static)
set_target_properties(apr_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
# The card must round exactly as the CPU backend does, which flushes subnormal numbers except in the statistics.
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS --ftz=true)
target_compile_options(apr_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-Wno-deprecated-gpu-targets>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")
