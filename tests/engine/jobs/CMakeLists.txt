find_package(TIFF REQUIRED)

apr_add_test(batch_test apr_job_test_support)
apr_add_test(job_queue_test apr_job_test_support)
apr_add_test(job_run_test apr_job_test_support)
apr_add_test(machine_test apr_job_test_support)
apr_add_test(verdict_test apr_job_test_support TIFF::TIFF)
apr_add_test(verify_test)
