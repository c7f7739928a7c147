add_executable(screenshots EXCLUDE_FROM_ALL screenshots.cpp)
set_target_properties(screenshots PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_compile_options(screenshots PRIVATE -O0)
target_link_libraries(screenshots PRIVATE apr_window_driver)
