target_sources(apr_gui PRIVATE
    application.cpp commands.cpp convert_bar.cpp main_window.cpp menus.cpp notices.cpp opener.cpp
    recent_files.cpp result_commands.cpp view_menus.cpp welcome_page.cpp)
