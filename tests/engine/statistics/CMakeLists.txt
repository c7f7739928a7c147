apr_add_test(noise_test)
apr_add_test(statistics_test)
# oneTBB has a function of that name.
target_compile_definitions(statistics_test PRIVATE QT_NO_EMIT)
if(APR_CUDA)
    apr_add_test(cuda_statistics_test apr_cuda_statistics)
endif()
