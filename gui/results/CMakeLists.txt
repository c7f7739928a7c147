target_sources(apr_gui_widgets PRIVATE export_dialog.cpp report_view.cpp task_bar.cpp verify_dialog.cpp)
