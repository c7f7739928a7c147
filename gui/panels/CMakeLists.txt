target_sources(apr_gui_widgets PRIVATE
    activity_label.cpp apr_panel.cpp channel_table.cpp cursor_label.cpp display_panel.cpp
    facts_panel.cpp level_bars.cpp noise_panel.cpp parameter_row.cpp payoff_panel.cpp
    preset_chooser.cpp selection_panel.cpp size_target_panel.cpp slice_bar.cpp tuning_panel.cpp)
