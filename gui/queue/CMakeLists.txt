target_sources(apr_gui_models PRIVATE batch_draft.cpp job_text.cpp queue_model.cpp queue_store.cpp)
target_sources(apr_gui_widgets PRIVATE
    batch_dialog.cpp
    preferences_dialog.cpp
    queue_actions.cpp
    queue_exports.cpp
    queue_panel.cpp
    row_table.cpp
)
