#include "gui/models/workspace.h"

namespace apr::gui {

bool Workspace::isIdle() const {
    return !stack.isOpening() && image.isIdle() && preview.isIdle() && lostPlaces.isIdle() &&
           measures.isIdle() && volume.isIdle() && pictures.isIdle();
}

std::optional<Settings> Workspace::heldSettings() const {
    Settings held = settings.settings();
    held.targetRatio.reset();
    // Left unset, it would go off with the thresholds that are set here.
    held.guard = Settings::guardOff;
    for (const int channel : settings.channels()) {
        const std::optional<ChannelThresholds> found = preview.thresholds(channel);
        if (!found || !preview.countsAreCurrent()) {
            return {};
        }
        held.guard = found->thresholds.guard ? found->thresholds.guard : held.guard;
        if (!held.isGuardOnly()) {
            ThresholdOverrides& own = held.channelThresholds[channel];
            own.gradient = found->thresholds.gradient;
            own.scaleFloor = found->thresholds.scaleFloor;
        }
    }
    return held;
}

} // namespace apr::gui
