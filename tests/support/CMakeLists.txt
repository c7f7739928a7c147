add_library(apr_test_support STATIC test_apr_files.cpp test_volumes.cpp)
target_link_libraries(apr_test_support PUBLIC apr_engine)

add_library(apr_job_test_support STATIC fake_cards.cpp job_support.cpp)
target_compile_options(apr_job_test_support PRIVATE -O1)
target_link_libraries(apr_job_test_support PUBLIC apr_engine Qt6::Test)
target_precompile_headers(apr_job_test_support PRIVATE <QTest> <filesystem> <fstream> <random> <thread> <fmt/format.h>)
