find_package(Qt6 REQUIRED COMPONENTS Core Widgets Svg OpenGLWidgets)

# apr_add_gui_layer(name headers...) makes a library whose folders add their sources and Q_OBJECT headers.
function(apr_add_gui_layer name)
    add_library(${name} STATIC)
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    # clang-tidy reads these options too, and cannot use GCC's precompiled headers.
    target_compile_options(${name} PRIVATE -O1 PUBLIC -Wno-ignored-gch)
    # oneTBB has a function named emit.
    target_compile_definitions(${name} PUBLIC QT_NO_EMIT)
    target_precompile_headers(${name} PRIVATE <filesystem> <functional> <memory> <thread> <vector> ${ARGN})
endfunction()

# State and threads: no widgets, so it runs without a display.
apr_add_gui_layer(apr_gui_models <QObject> <QSettings> <QTimer>)
target_link_libraries(apr_gui_models PUBLIC apr_engine Qt6::Core)

# Controls, panels and dialogs: no VTK.
apr_add_gui_layer(apr_gui_widgets <QAction> <QBoxLayout> <QDialog> <QEvent> <QLabel> <QPainter> <QPushButton>)
target_link_libraries(apr_gui_widgets PUBLIC apr_gui_models Qt6::Widgets)

foreach(folder models controls queue results)
    add_subdirectory(${folder})
endforeach()
