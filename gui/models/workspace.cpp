#include "gui/models/workspace.h"

namespace apr::gui {

bool Workspace::isIdle() const {
    return !stack.isOpening() && image.isIdle() && preview.isIdle() && volume.isIdle() && pictures.isIdle();
}

void Workspace::setCropped(bool cropped) {
    const Cut visible = view.geometry(view.activePane()).visibleCut(0);
    Box region = Box::whole(stack.description().shape);
    along(region, axesOf(visible.orientation).column) = visible.columns.grown(-visible.columns.size() / 6);
    along(region, axesOf(visible.orientation).row) = visible.rows.grown(-visible.rows.size() / 6);
    settings.setRegion(cropped ? std::optional(region) : std::nullopt);
}

Job Workspace::job(const std::filesystem::path& output) const {
    const Selection& selection = settings.selection();
    Job job;
    job.input = stack.stack().path;
    job.source = stack.stack().options;
    job.channels = selection.channels;
    const Range times = selection.times.value_or(Range{});
    for (int time = times.begin; time < times.end; ++time) {
        job.times.push_back(time);
    }
    job.region = selection.region;
    job.settings = settings.settings();
    job.output = output;
    job.singleFile = selection.singleFile;
    return job;
}

bool Workspace::isPreviewing(const Job& other) const {
    const auto essence = [](const Job& job) {
        return std::tie(job.input, job.source, job.channels, job.region, job.settings);
    };
    return essence(job({})) == essence(other);
}

std::optional<Settings> Workspace::heldSettings() const {
    Settings held = settings.settings();
    held.targetRatio.reset();
    for (const int channel : settings.channels()) {
        const std::optional<ChannelThresholds> found = preview.thresholds(channel);
        if (!found || !preview.countsAreCurrent()) {
            return {};
        }
        ThresholdOverrides& own = held.channelThresholds[channel];
        own.gradient = found->thresholds.gradient;
        own.scaleFloor = found->thresholds.scaleFloor;
    }
    return held;
}

} // namespace apr::gui
