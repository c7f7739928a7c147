#pragma once

#include "engine/formats/readers/image_source.h"
#include "engine/tuning/settings/settings.h"

#include <functional>

namespace apr::gui {

/// What the user has tuned in the window, for a batch of other stacks.
struct CurrentSettings {
    /// Automatic thresholds are found again for each stack.
    Settings settings;
    /// The same with every threshold set to the open stack's value; empty until those are known.
    std::optional<Settings> held;
    /// How the open stack was opened.
    SourceOptions source;
};

using CurrentSettingsSource = std::function<CurrentSettings()>;

} // namespace apr::gui
