apr_add_test(verify_test)
