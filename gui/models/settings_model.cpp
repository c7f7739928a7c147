#include "gui/models/settings_model.h"

#include <numeric>

namespace apr::gui {

SettingsModel::SettingsModel(const StackModel& stack) : m_stack(stack) {
    const NamedSettings preset = builtInPresets().front();
    m_history.push_back({preset.settings, {}, preset});
    connect(&stack, &StackModel::stackChanged, this, &SettingsModel::startNewStack);
    connect(&stack, &StackModel::descriptionChanged, this, &SettingsModel::changed);
}

Box SettingsModel::region() const {
    return selection().region.value_or(Box::whole(m_stack.description().shape));
}

std::vector<int> SettingsModel::channels() const {
    std::vector<int> all(m_stack.description().channels.size());
    std::iota(all.begin(), all.end(), 0);
    return selection().channels.empty() ? all : selection().channels;
}

Job SettingsModel::job(const std::filesystem::path& output) const {
    Job job;
    job.input = m_stack.stack().path;
    job.source = m_stack.stack().options;
    job.channels = selection().channels;
    const Range times = selection().times.value_or(Range{});
    job.times.resize(times.size());
    std::iota(job.times.begin(), job.times.end(), times.begin);
    job.region = selection().region;
    job.settings = settings();
    job.output = output;
    job.singleFile = selection().singleFile;
    return job;
}

void SettingsModel::set(ParameterId id, const ParameterValue& value, int channel) {
    Settings next = settings();
    try {
        if (!parameter(id).perChannel) {
            setParameter(next, id, value);
        } else if (m_stack.description().channelCount() == 1) {
            setParameter(next, id, {}, channel);
            setParameter(next, id, value);
        } else {
            // A preset's common value becomes each channel's own, so that one can go back to automatic.
            for (int other = 0; other < m_stack.description().channelCount(); ++other) {
                setParameter(next, id, other == channel ? value : this->value(id, other), other);
            }
            setParameter(next, id, {});
        }
    } catch (const SettingsError& error) {
        Q_EMIT refused(error.message());
        return;
    }
    // A size target would scale these two right back.
    if (id == ParameterId::GradientThreshold || id == ParameterId::ScaleFloor) {
        next.targetRatio.reset();
    }
    setSettings(next);
}

ParameterValue SettingsModel::value(ParameterId id, int channel) const {
    return parameterValue(settings(), id, parameter(id).perChannel ? std::optional(channel) : std::nullopt);
}

void SettingsModel::setSettings(const Settings& settings) {
    record({settings, selection(), preset()});
}

void SettingsModel::takeThresholdsOf(const Settings& other) {
    Settings next = settings();
    const bool single = m_stack.description().channelCount() == 1;
    for (const int channel : channels()) {
        for (const auto id : {ParameterId::GradientThreshold, ParameterId::ScaleFloor}) {
            setParameter(next, id, {}, channel);
            setParameter(next, id, parameterValue(other, id, channel),
                         single ? std::nullopt : std::optional(channel));
        }
    }
    next.targetRatio.reset();
    setSettings(next);
}

void SettingsModel::setSelection(const Selection& selection) {
    Settings next = settings();
    if (!selection.channels.empty()) {
        std::erase_if(next.steeringChannels, [&](int channel) {
            return std::ranges::find(selection.channels, channel) == selection.channels.end();
        });
    }
    record({next, selection, preset()});
}

void SettingsModel::setRegion(const std::optional<Box>& region) {
    Selection next = selection();
    next.region = region;
    setSelection(next);
}

void SettingsModel::applyPreset(const NamedSettings& preset) {
    Settings next = preset.settings;
    if (next.mask.empty()) {
        next.mask = settings().mask;
    }
    record({next, selection(), preset});
}

void SettingsModel::beginGesture() {
    m_gesture = Gesture::Begun;
}

void SettingsModel::endGesture() {
    m_gesture = Gesture::None;
}

void SettingsModel::undo() {
    if (canUndo()) {
        endGesture();
        --m_current;
        Q_EMIT changed();
    }
}

void SettingsModel::redo() {
    if (canRedo()) {
        ++m_current;
        Q_EMIT changed();
    }
}

void SettingsModel::record(Step step) {
    if (step.settings == settings() && step.selection == selection() && step.preset.name == preset().name &&
        step.preset.settings == preset().settings) {
        return;
    }
    if (m_gesture != Gesture::Recording) {
        ++m_current;
    }
    if (m_gesture == Gesture::Begun) {
        m_gesture = Gesture::Recording;
    }
    m_history.resize(m_current);
    m_history.push_back(std::move(step));
    Q_EMIT changed();
}

void SettingsModel::startNewStack() {
    endGesture();
    m_history = {{settings(), {}, preset()}};
    m_current = 0;
    if (!m_stack.isTunable()) {
        return;
    }
    Settings& carried = m_history.front().settings;
    carried.mask.clear();
    carried.steeringChannels.clear();
    if (m_stack.description().type != VoxelType::UInt16) {
        carried.quantize.reset();
    }
    m_lastStackSettings = carried;
    // Thresholds are in the units of the last stack's voxels, and could erase this one's objects.
    carried.thresholds = preset().settings.thresholds;
    carried.channelThresholds = preset().settings.channelThresholds;
    if (carried != m_lastStackSettings) {
        Q_EMIT thresholdsReset();
    }
}

void SettingsModel::restoreLastThresholds() {
    Settings next = settings();
    next.thresholds = m_lastStackSettings.thresholds;
    next.channelThresholds = m_lastStackSettings.channelThresholds;
    setSettings(next);
}

} // namespace apr::gui
