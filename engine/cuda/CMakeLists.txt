add_library(apr_cuda STATIC)
apr_expose_headers(cuda)
target_link_libraries(apr_cuda PUBLIC apr_compute)

if(NOT APR_CUDA)
    target_sources(apr_cuda PRIVATE gpus_without_cuda.cpp)
    return()
endif()

find_package(CUDAToolkit REQUIRED)
target_sources(apr_cuda PRIVATE
    cuda_backend.cpp cuda_gpus.cpp downloader.cpp resources.cpp uploader.cpp
    emit_kernels.cu filter_kernels.cu item_kernels.cu limit_kernels.cu smoothing_kernels.cu team_kernels.cu)
target_link_libraries(apr_cuda PRIVATE CUDA::cudart_static)
set_target_properties(apr_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
# The first two make the card round exactly as the CPU backend does.
target_compile_options(apr_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--ftz=true;--expt-relaxed-constexpr;-Wno-deprecated-gpu-targets>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")

add_subdirectory(statistics)
