add_library(apr_engine STATIC arrays.cpp converting.cpp reading.cpp)
target_include_directories(apr_engine PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(apr_engine PUBLIC apr_jobs PRIVATE apr_cuda)
