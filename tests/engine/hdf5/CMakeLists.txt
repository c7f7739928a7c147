find_package(HDF5 REQUIRED COMPONENTS C)

apr_add_test(hdf5_test ${HDF5_C_LIBRARIES})
