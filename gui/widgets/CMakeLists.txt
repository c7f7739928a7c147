# Controls, panels and dialogs, which need no OpenGL.
apr_add_gui_layer(gui_widgets
    <QAction> <QBoxLayout> <QComboBox> <QDialog> <QLabel> <QMouseEvent> <QPainter> <QPushButton> <QToolButton>)
target_link_libraries(apr_gui_widgets PUBLIC apr_gui_models Qt6::Widgets PRIVATE Qt6::Svg)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB look CONFIGURE_DEPENDS ${resources}/icons/*.svg ${resources}/themes/*.qss)
qt_add_resources(apr_gui_widgets look PREFIX / BASE ${resources} FILES ${look})
