apr_add_test(large_stack_test)
apr_add_test(preview_test apr_cuda)
