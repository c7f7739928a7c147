# <QTest> holds more once Qt Widgets is linked.
unset(precompiled_for_tests)

# apr_add_widget_test(name_test [libraries...]) is a suite of widgets without VTK, which needs no display.
function(apr_add_widget_test name)
    apr_add_test(${name} apr_gui_widgets ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
endfunction()

# VTK needs an X server. Each suite gets its own, so that none takes the user's keyboard.
set(on_own_display xvfb-run --auto-servernum "--server-args=-screen 0 2560x1600x24")

# apr_add_window_test(name_test) is a suite that drives the real window.
function(apr_add_window_test name)
    set(precompiled_for_tests apr_window_driver)
    apr_add_test(${name} apr_window_driver)
    target_compile_options(${name} PRIVATE -O0)
    set_target_properties(${name} PROPERTIES TEST_LAUNCHER "${on_own_display}")
    set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=xcb)
endfunction()

foreach(folder support models queue results window screenshots)
    add_subdirectory(${folder})
endforeach()
