target_sources(apr_gui_widgets PRIVATE messages.cpp)
