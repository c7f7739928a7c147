# What `cmake --install` gives, in the components "command-line", "window" and "development".
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS apr COMPONENT command-line)
set_target_properties(apr PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/THIRD_PARTY_NOTICES.md
    DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/apr-studio COMPONENT command-line)

if(APR_GUI)
    install(TARGETS apr-studio COMPONENT window)
    set_target_properties(apr-studio PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(FILES desktop/apr-studio.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications COMPONENT window)
    install(FILES desktop/apr-studio.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages COMPONENT window)
    install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/apr-studio.svg
        DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps COMPONENT window)
endif()

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/apr-studio)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/AprStudio)
set_target_properties(apr_engine PROPERTIES EXPORT_NAME engine)
install(TARGETS apr_base apr_compute apr_cuda apr_formats apr_tuning apr_jobs apr_engine EXPORT AprStudioTargets
    COMPONENT development INCLUDES DESTINATION ${header_folder})
# The API's header, and the plain values that it includes. installed_library_test proves that they suffice.
foreach(header api/apr_studio
        base/errors base/geometry base/host_buffer base/host_device base/parameters base/run_control base/volume
        base/voxel_type formats/apr/apr_facts formats/apr/apr_record formats/apr/verdict
        formats/readers/image_source formats/readers/source_description jobs/job jobs/job_status
        jobs/resource_limits jobs/verify/verify tuning/presets tuning/settings/settings)
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${PROJECT_SOURCE_DIR}/engine/${header}.h DESTINATION ${header_folder}/engine/${folder}
        COMPONENT development)
endforeach()
install(EXPORT AprStudioTargets NAMESPACE AprStudio:: DESTINATION ${package_folder} COMPONENT development)
configure_file(cmake/AprStudioConfig.cmake.in AprStudioConfig.cmake @ONLY)
write_basic_package_version_file(AprStudioConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/AprStudioConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/AprStudioConfigVersion.cmake
    DESTINATION ${package_folder} COMPONENT development)
