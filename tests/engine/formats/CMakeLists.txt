find_package(HDF5 REQUIRED COMPONENTS C)

apr_add_test(apr_file_test ${HDF5_C_LIBRARIES})
apr_add_test(reconstruction_test)
apr_add_test(export_test apr_job_test_support)
if(APR_GUI)
    find_package(VTK REQUIRED COMPONENTS CommonDataModel IOHDF)
    apr_add_test(paraview_test VTK::CommonDataModel VTK::IOHDF)
endif()

apr_add_test(hdf5_test ${HDF5_C_LIBRARIES})
apr_add_test(encoding_test ${HDF5_C_LIBRARIES})
apr_add_test(specimen_test)
add_subdirectory(readers)
