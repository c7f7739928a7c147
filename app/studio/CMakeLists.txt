add_executable(apr-studio main.cpp)
target_link_libraries(apr-studio PRIVATE apr_gui_window apr_cuda)
