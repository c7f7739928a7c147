foreach(suite checking comfort converting experiment_window opening pictures reviewing tuning views)
    apr_add_window_test(${suite}_test)
endforeach()
target_link_libraries(experiment_window_test PRIVATE apr_reader_examples)
target_link_libraries(opening_test PRIVATE apr_reader_examples)
target_compile_definitions(pictures_test PRIVATE APR_REFERENCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/references")
apr_add_window_test(no_opengl_test)
set_property(TEST no_opengl_test APPEND PROPERTY ENVIRONMENT APR_OPENGL=none)

add_library(broken_glx MODULE broken_glx.cpp)
add_library(broken_egl MODULE broken_egl.cpp)
add_library(crashing_mesa MODULE crashing_mesa.cpp)
add_test(NAME broken_opengl_test COMMAND ${on_own_display}
    env "LD_PRELOAD=$<TARGET_FILE:broken_glx> $<TARGET_FILE:broken_egl>" $<TARGET_FILE:no_opengl_test>)

apr_add_window_test(opengl_driver_test)
set_property(TEST opengl_driver_test APPEND PROPERTY ENVIRONMENT "EXPECTED=xcb system")
set(suite $<TARGET_FILE:opengl_driver_test>)
add_test(NAME broken_glx_test
    COMMAND ${on_own_display} env LD_PRELOAD=$<TARGET_FILE:broken_glx> "EXPECTED=xcb own" ${suite})
set_tests_properties(broken_opengl_test broken_glx_test PROPERTIES
    ENVIRONMENT "QT_QPA_PLATFORM=xcb;ASAN_OPTIONS=verify_asan_link_order=0")

set(with_weston ${CMAKE_CURRENT_SOURCE_DIR}/with_weston.sh)
add_test(NAME wayland_test COMMAND ${with_weston} env "EXPECTED=wayland system" ${suite})
add_test(NAME xwayland_test COMMAND ${with_weston} --xwayland env "EXPECTED=wayland system" ${suite})
add_test(NAME xwayland_without_egl_test
    COMMAND ${with_weston} --xwayland env LD_PRELOAD=$<TARGET_FILE:broken_egl> "EXPECTED=xcb system" ${suite})
add_test(NAME xwayland_crashing_driver_test
    COMMAND ${with_weston} --xwayland env LD_PRELOAD=$<TARGET_FILE:crashing_mesa> "EXPECTED=xcb own" ${suite})
set_tests_properties(wayland_test xwayland_test xwayland_without_egl_test xwayland_crashing_driver_test PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT ${test_timeout} ENVIRONMENT ASAN_OPTIONS=verify_asan_link_order=0)

add_test(NAME high_dpi_test COMMAND ${on_own_display} $<TARGET_FILE:views_test>)
set_tests_properties(high_dpi_test PROPERTIES ENVIRONMENT "QT_QPA_PLATFORM=xcb;QT_SCALE_FACTOR=2")
