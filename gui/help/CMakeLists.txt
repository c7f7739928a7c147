target_sources(apr_gui PRIVATE
    guide_window.cpp info_dialogs.cpp)
