add_library(apr_model_test_support STATIC gui_support.cpp)
target_link_libraries(apr_model_test_support PUBLIC apr_gui_models apr_job_test_support apr_test_support Qt6::Test)

add_library(apr_window_driver STATIC window_driver.cpp)
target_link_libraries(apr_window_driver PUBLIC apr_gui_window apr_model_test_support)

target_compile_options(apr_model_test_support PRIVATE -O0)
target_compile_options(apr_window_driver PRIVATE -O0)
target_precompile_headers(apr_window_driver PRIVATE <QTest> <QMainWindow> <filesystem> <thread>)
