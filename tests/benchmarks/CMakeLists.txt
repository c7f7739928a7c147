# apr_add_benchmark(name_benchmark [libraries...]) builds name_benchmark.cpp. Benchmarks print; they never fail.
function(apr_add_benchmark name)
    add_executable(${name} ${name}.cpp)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${name} PRIVATE apr_cuda ${ARGN})
endfunction()

add_library(apr_machine_limits STATIC machine_limits.cpp)
target_link_libraries(apr_machine_limits PUBLIC apr_cuda)
if(APR_CUDA)
    find_package(CUDAToolkit REQUIRED)
    target_compile_definitions(apr_machine_limits PRIVATE APR_WITH_CUDA)
    target_link_libraries(apr_machine_limits PRIVATE CUDA::cudart_static)
endif()

apr_add_benchmark(convert_benchmark apr_machine_limits Qt6::Core)
target_sources(convert_benchmark PRIVATE step_profiler.cpp)
target_compile_definitions(convert_benchmark PRIVATE QT_NO_EMIT)

apr_add_benchmark(preview_benchmark)
if(APR_CUDA)
    apr_add_benchmark(statistics_benchmark apr_cuda_statistics apr_machine_limits)
endif()
apr_add_benchmark(read_benchmark)

if(APR_GUI)
    apr_add_benchmark(latency_benchmark apr_gui_models)
    target_compile_options(latency_benchmark PRIVATE -O0)
endif()
