find_package(Qt6 REQUIRED COMPONENTS Core Widgets Svg OpenGLWidgets)

# apr_add_gui_layer(name headers...) makes a library whose folders add their sources and Q_OBJECT headers.
function(apr_add_gui_layer name)
    add_library(${name} STATIC)
    set_target_properties(${name} PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
    target_compile_options(${name} PRIVATE -O1)
    # oneTBB has a function named emit.
    target_compile_definitions(${name} PUBLIC QT_NO_EMIT)
    target_precompile_headers(${name} PRIVATE <filesystem> <functional> <memory> <thread> <vector> ${ARGN})
endfunction()

# State and threads: no widgets, so it runs without a display.
apr_add_gui_layer(apr_gui_models <QObject> <QRect> <QSettings> <QTimer> <condition_variable>)
target_link_libraries(apr_gui_models PUBLIC apr_engine Qt6::Core)

# Controls, panels and dialogs: no VTK.
apr_add_gui_layer(apr_gui_widgets <QAction> <QBoxLayout> <QDialog> <QComboBox> <QLabel> <QMouseEvent>
    <QPainter> <QPushButton> <QTimer> <QToolButton> <condition_variable>)
target_link_libraries(apr_gui_widgets PUBLIC apr_gui_models Qt6::Widgets PRIVATE Qt6::Svg)

# The views and the window.
apr_add_gui_layer(apr_gui <QAction> <QBoxLayout> <QDialog> <QLabel> <QMainWindow> <QMenu> <QMouseEvent>
    <QPainter> <QPushButton> <QSettings> <QTimer> <condition_variable>)
target_link_libraries(apr_gui PUBLIC apr_gui_widgets apr_gui_vtk)

foreach(folder models preview painting controls panels queue results vtk views help window)
    add_subdirectory(${folder})
    # Otherwise moc would miss a file that is added to a folder's list.
    set_property(TARGET apr_gui_models apr_gui_widgets apr_gui APPEND
        PROPERTY AUTOGEN_TARGET_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
endforeach()

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB look CONFIGURE_DEPENDS ${resources}/icons/*.svg ${resources}/themes/*.qss)
qt_add_resources(apr_gui_widgets look PREFIX / BASE ${resources} FILES ${look})

set(docs ${PROJECT_SOURCE_DIR}/docs)
file(GLOB guide CONFIGURE_DEPENDS ${docs}/*.md ${docs}/images/*.png)
qt_add_resources(apr_gui guide PREFIX /docs BASE ${docs} FILES ${guide})
