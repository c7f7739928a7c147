find_package(hwy REQUIRED)

add_library(apr_pipeline_test_support STATIC conversion_cases.cpp oracle.cpp tested_backend.h)
set_target_properties(apr_pipeline_test_support PROPERTIES AUTOMOC ON)
target_link_libraries(apr_pipeline_test_support PUBLIC apr_test_support apr_cuda Qt6::Test)

apr_add_test(conversion_test apr_pipeline_test_support)
apr_add_test(method_test apr_pipeline_test_support)
apr_add_test(same_bits_test apr_pipeline_test_support hwy::hwy)
apr_add_test(noise_test)
apr_add_test(statistics_test)
if(APR_CUDA)
    apr_add_test(cuda_statistics_test apr_cuda_statistics)
endif()
