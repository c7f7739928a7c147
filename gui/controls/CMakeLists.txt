target_sources(apr_gui_widgets PRIVATE
    axis_boxes.cpp contrast_histogram.cpp file_dialogs.cpp file_drops.cpp histogram_shape.cpp
    line_plot.cpp messages.cpp notice_bar.cpp number_box.cpp parts.cpp range_boxes.cpp
    section.cpp slider.cpp theme.cpp)
