target_sources(apr_gui_models PRIVATE
    colour_maps.cpp pane_painter.cpp picture_model.cpp)
