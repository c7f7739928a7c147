# State, and the threads that keep it current. It has no widgets, so it runs without a display.
apr_add_gui_layer(gui_models <QObject> <QRect> <QSettings>)
target_link_libraries(apr_gui_models PUBLIC apr_engine Qt6::Core)
