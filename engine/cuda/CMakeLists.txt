add_library(apr_cuda STATIC gpus_without_cuda.cpp)
target_link_libraries(apr_cuda PUBLIC apr_engine)
