find_program(XVFB_RUN xvfb-run)

# apr_add_widget_test(name_test [libraries...]) is a suite of widgets without VTK, which needs no display.
function(apr_add_widget_test name)
    apr_add_test(${name} apr_gui_widgets ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
endfunction()

foreach(folder queue results)
    add_subdirectory(${folder})
endforeach()
