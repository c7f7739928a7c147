target_sources(apr_gui_models PRIVATE
    display_model.cpp pane_content.cpp pane_geometry.cpp qt_text.cpp settings_model.cpp stack_model.cpp
    task_worker.cpp view_model.cpp workspace.cpp)
