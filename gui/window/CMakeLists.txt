# The main window, with its commands and its help.
apr_add_gui_layer(gui_window <QAction> <QBoxLayout> <QDialog> <QLabel> <QMainWindow> <QMenu> <QPushButton> <QSettings>)
target_link_libraries(apr_gui_window PUBLIC apr_gui_views)

set(docs ${PROJECT_SOURCE_DIR}/docs)
file(GLOB guide CONFIGURE_DEPENDS ${docs}/*.md ${docs}/images/*.png)
qt_add_resources(apr_gui_window guide PREFIX /docs BASE ${docs} FILES ${guide})
