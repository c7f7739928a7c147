target_sources(apr_gui_models PRIVATE qt_text.cpp task_worker.cpp)
