find_package(HDF5 REQUIRED COMPONENTS C)

apr_add_test(apr_file_test ${HDF5_C_LIBRARIES})
apr_add_test(reconstruction_test)
