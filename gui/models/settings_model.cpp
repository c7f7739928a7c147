#include "gui/models/settings_model.h"

#include <numeric>
#include <ranges>

namespace apr::gui {

SettingsModel::SettingsModel(const StackModel& stack) : m_stack(stack) {
    const NamedSettings preset = builtInPresets().front();
    m_history.push_back(fitted({preset.settings, {}, preset}));
    connect(&stack, &StackModel::stackChanged, this, &SettingsModel::startNewStack);
    connect(&stack, &StackModel::descriptionChanged, this, &SettingsModel::changed);
}

Settings SettingsModel::settingsToSave() const {
    Settings saved = settings();
    saved.steeringChannels = chosen().steeringChannels;
    return saved;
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
    if (m_stack.description().series.size() > 1) {
        job.source.series = m_stack.description().seriesIndex;
    }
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
    Settings next = chosen();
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
    if (id == ParameterId::Guard && !next.guard && !guardsAnyChannel(fitted({next, {}, preset()}).applied)) {
        // Clearing K is not the way to switch the guard off.
        next.guard = defaultGuard;
    }
    // A size target would scale these right back.
    if (id == ParameterId::GradientThreshold || id == ParameterId::ScaleFloor ||
        (id == ParameterId::Guard && next.isGuardOnly())) {
        next.targetRatio.reset();
    }
    setSettings(next);
}

ParameterValue SettingsModel::value(ParameterId id, int channel) const {
    return parameterValue(chosen(), id, parameter(id).perChannel ? std::optional(channel) : std::nullopt);
}

void SettingsModel::setGuarded(bool on) {
    Settings next = chosen();
    next.guard = preset().settings.guard;
    const Settings applied = fitted({next, {}, preset()}).applied;
    if (!std::ranges::all_of(channels(),
                             [&](int channel) { return applied.guardFor(channel).has_value() == on; })) {
        next.guard = on ? defaultGuard : Settings::guardOff;
    }
    if (on || !next.isGuardOnly()) {
        setSettings(next);
    }
}

void SettingsModel::setSettings(const Settings& settings) {
    record({settings, selection(), preset()});
}

void SettingsModel::takeThresholdsOf(const Settings& other) {
    Settings next = chosen();
    const bool single = m_stack.description().channelCount() == 1;
    for (const int channel : channels()) {
        for (const auto id : {ParameterId::GradientThreshold, ParameterId::ScaleFloor}) {
            setParameter(next, id, {}, channel);
            setParameter(next, id, parameterValue(other, id, channel),
                         single ? std::nullopt : std::optional(channel));
        }
    }
    if (guardsAnyChannel(settings()) && guardsAnyChannel(other)) {
        next.guard = other.guard;
    }
    next.targetRatio.reset();
    setSettings(next);
}

void SettingsModel::setSelection(const Selection& selection) {
    record({chosen(), selection, preset()});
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

bool SettingsModel::isModified() const {
    Settings tuned = chosen();
    tuned.mask = preset().settings.mask;
    return tuned != preset().settings;
}

QString SettingsModel::presetWarning() const {
    const Settings& made = preset().settings;
    std::vector<int> named = made.steeringChannels;
    for (const auto& own : made.channelThresholds) {
        named.push_back(own.first);
    }
    // Only the settings of a stack with several channels name any.
    const int last = named.empty() ? 0 : std::max(1, std::ranges::max(named));
    const int count = m_stack.description().channelCount();
    if (!m_stack.isTunable() || last < count) {
        return {};
    }
    return tr("This preset was made for %1 or more channels, and the stack has %2. %3")
        .arg(qlonglong{last} + 1)
        .arg(count)
        .arg(count == 1 ? tr("It gets the settings of channel 0.")
                        : tr("The settings of the others are not used."));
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

bool SettingsModel::guardsAnyChannel(const Settings& settings) const {
    return std::ranges::any_of(std::views::iota(0, std::max(1, m_stack.description().channelCount())),
                               [&](int channel) { return settings.guardFor(channel).has_value(); });
}

SettingsModel::Step SettingsModel::fitted(Step step) const {
    Settings& applied = step.applied = step.chosen;
    const int count = m_stack.description().channelCount();
    if (m_stack.isTunable()) {
        const std::vector<int>& selected = step.selection.channels;
        std::erase_if(applied.steeringChannels, [&](int channel) {
            return channel >= count || (!selected.empty() && std::ranges::count(selected, channel) == 0);
        });
    }

    // An unset guard depends on which thresholds are set. It is spelled out only where it would switch,
    // since a size target leaves a K that is set alone.
    Settings untuned = applied;
    untuned.thresholds = step.preset.settings.thresholds;
    untuned.channelThresholds = step.preset.settings.channelThresholds;
    if (std::ranges::any_of(std::views::iota(0, std::max(1, count)), [&](int channel) {
            return applied.guardFor(channel) != untuned.guardFor(channel);
        })) {
        applied.guard = guardsAnyChannel(untuned) ? defaultGuard : Settings::guardOff;
    }
    return step;
}

void SettingsModel::record(Step step) {
    if (step.chosen == chosen() && step.selection == selection() && step.preset.name == preset().name &&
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
    m_history.push_back(fitted(std::move(step)));
    Q_EMIT changed();
}

void SettingsModel::startNewStack() {
    endGesture();
    Settings carried = chosen();
    if (m_stack.isTunable()) {
        carried.mask.clear();
        if (const int count = m_stack.description().channelCount();
            std::exchange(m_lastChannelCount, count) != count) {
            carried.steeringChannels = preset().settings.steeringChannels;
        }
        m_lastStackSettings = carried;
        // Thresholds are in the units of the last stack's voxels, and could erase this one's objects.
        carried.thresholds = preset().settings.thresholds;
        carried.channelThresholds = preset().settings.channelThresholds;
    }
    m_history = {fitted({carried, {{}, {}, {}, selection().singleFile}, preset()})};
    m_current = 0;
    if (m_stack.isTunable() && carried != m_lastStackSettings) {
        Q_EMIT thresholdsReset();
    }
}

void SettingsModel::restoreLastThresholds() {
    Settings next = chosen();
    next.thresholds = m_lastStackSettings.thresholds;
    next.channelThresholds = m_lastStackSettings.channelThresholds;
    setSettings(next);
}

} // namespace apr::gui
