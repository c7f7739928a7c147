target_sources(apr_gui PRIVATE
    legend.cpp pane_grid.cpp pane_header.cpp pane_marks.cpp pane_surface.cpp viewer.cpp volume_page.cpp)
