foreach(suite comfort converting experiment_window opening pictures reviewing tuning views)
    apr_add_window_test(${suite}_test)
endforeach()
target_link_libraries(experiment_window_test PRIVATE apr_reader_examples)
target_link_libraries(opening_test PRIVATE apr_reader_examples)
target_compile_definitions(pictures_test PRIVATE APR_REFERENCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/references")
apr_add_window_test(no_opengl_test)
set_property(TEST no_opengl_test APPEND PROPERTY ENVIRONMENT QT_XCB_GL_INTEGRATION=none)

add_library(broken_glx MODULE broken_glx.cpp)
add_test(NAME broken_opengl_test
    COMMAND ${on_own_display} env LD_PRELOAD=$<TARGET_FILE:broken_glx> $<TARGET_FILE:no_opengl_test>)
set_tests_properties(broken_opengl_test PROPERTIES
    ENVIRONMENT "QT_QPA_PLATFORM=xcb;ASAN_OPTIONS=verify_asan_link_order=0")

add_test(NAME high_dpi_test COMMAND ${on_own_display} $<TARGET_FILE:views_test>)
set_tests_properties(high_dpi_test PROPERTIES ENVIRONMENT "QT_QPA_PLATFORM=xcb;QT_SCALE_FACTOR=2")
