set(modules FiltersSources GUISupportQt RenderingOpenGL2 RenderingVolumeOpenGL2)
find_package(VTK REQUIRED COMPONENTS ${modules})
list(TRANSFORM modules PREPEND VTK::)

# The panes and the 3D view. No other layer sees VTK's headers.
apr_add_gui_layer(gui_views <QBoxLayout> <QLabel> <QMouseEvent> <QPainter>)
target_link_libraries(apr_gui_views PUBLIC apr_gui_widgets PRIVATE Qt6::OpenGLWidgets ${modules})
vtk_module_autoinit(TARGETS apr_gui_views MODULES ${modules})
