target_sources(apr_gui_models PRIVATE
    cursor_model.cpp curves_model.cpp image_model.cpp preview_model.cpp preview_worker.cpp
    slice_reader.cpp slices.cpp volume_model.cpp)
