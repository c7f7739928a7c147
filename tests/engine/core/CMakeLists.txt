apr_add_test(volume_test)
