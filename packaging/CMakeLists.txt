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
set_target_properties(apr_cuda PROPERTIES EXPORT_NAME cuda)
install(TARGETS apr_base apr_compute apr_formats apr_tuning apr_jobs apr_engine apr_cuda EXPORT AprStudioTargets COMPONENT development
    INCLUDES DESTINATION ${header_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/engine DESTINATION ${header_folder} COMPONENT development
    FILES_MATCHING PATTERN *.h)
install(EXPORT AprStudioTargets NAMESPACE AprStudio:: DESTINATION ${package_folder} COMPONENT development)
configure_file(cmake/AprStudioConfig.cmake.in AprStudioConfig.cmake @ONLY)
write_basic_package_version_file(AprStudioConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/AprStudioConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/AprStudioConfigVersion.cmake
    DESTINATION ${package_folder} COMPONENT development)
