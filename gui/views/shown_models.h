#pragma once

#include "gui/models/display_model.h"
#include "gui/models/painting/picture_model.h"
#include "gui/models/preview/lost_places_model.h"
#include "gui/models/preview/measure_model.h"
#include "gui/models/preview/preview_model.h"
#include "gui/models/preview/volume_model.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"
#include "gui/models/view_model.h"

namespace apr::gui {

/// What the panes show and change. The models must outlive them.
struct PaneModels {
    const StackModel& stack;
    SettingsModel& settings;
    ViewModel& view;
    const PreviewModel& preview;
    const PictureModel& pictures;
    const LostPlacesModel& lostPlaces;
    MeasureModel& measures;
};

/// The same for the 3D view.
struct VolumeModels {
    const StackModel& stack;
    const ViewModel& view;
    const DisplayModel& display;
    VolumeModel& volume;
};

} // namespace apr::gui
