add_subdirectory(cli)
if(APR_GUI)
    add_subdirectory(studio)
endif()
