apr_add_test(settings_test)
target_compile_definitions(settings_test PRIVATE APR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
