#pragma once

#include "gui/models/painting/picture_model.h"
#include "gui/models/preview/cursor_model.h"
#include "gui/models/preview/curves_model.h"
#include "gui/models/preview/lost_places_model.h"
#include "gui/models/preview/measure_model.h"
#include "gui/models/preview/volume_model.h"
#include "gui/models/result_model.h"

namespace apr::gui {

/// All the models of one window, wired together. Each hears of a change after those that it depends on.
/// Only the main window and its menus see it whole; a panel is handed the models that it uses.
struct Workspace {
    explicit Workspace(PreviewResources resources = {})
        : preview(stack, settings, view, std::move(resources)) {}

    /// Nothing is being opened, computed or painted.
    [[nodiscard]] bool isIdle() const;

    /// The settings with every threshold and K set to its present value, once those are known.
    [[nodiscard]] std::optional<Settings> heldSettings() const;

    StackModel stack;
    SettingsModel settings{stack};
    ResultModel result{stack, settings};
    ViewModel view{stack};
    DisplayModel display{stack, view};
    ImageModel image{stack, view, display};
    PreviewModel preview;
    CursorModel cursor{view, image, preview};
    CurvesModel curves{stack, preview};
    LostPlacesModel lostPlaces{stack, view, preview};
    MeasureModel measures{stack, view, preview};
    VolumeModel volume{stack, view, display, preview};
    PictureModel pictures{stack, view, display, image, preview};
};

} // namespace apr::gui
