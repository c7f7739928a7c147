apr_add_test(volume_test)
apr_add_test(safe_output_test)
