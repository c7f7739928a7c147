target_sources(apr_gui_models PRIVATE
    display_model.cpp output_places.cpp pane_content.cpp pane_geometry.cpp qt_text.cpp result_model.cpp
    settings_model.cpp stack_model.cpp stack_search.cpp task_worker.cpp view_model.cpp workspace.cpp)
