#pragma once

#include "engine/jobs/job.h"
#include "engine/tuning/presets.h"
#include "engine/tuning/settings/parameter_table.h"
#include "gui/models/stack_model.h"

namespace apr::gui {

/// The part of the stack to convert. Empty members mean all.
struct Selection {
    std::vector<int> channels;
    std::optional<Range> times;
    std::optional<Box> region;
    bool singleFile = false;

    bool operator==(const Selection&) const = default;
};

/// What the user has chosen for the open stack, with undo. Moving a threshold never switches the guard.
class SettingsModel final : public QObject {
    Q_OBJECT

public:
    explicit SettingsModel(const StackModel& stack);

    /// What the open stack is converted with.
    [[nodiscard]] const Settings& settings() const { return m_history[m_current].applied; }
    /// The same, but with the steering channels that are not converted here.
    [[nodiscard]] Settings settingsToSave() const;
    [[nodiscard]] const Selection& selection() const { return m_history[m_current].selection; }
    /// The selected region, or the whole stack.
    [[nodiscard]] Box region() const;
    /// The selected channels; unlike Selection::channels, it lists them even if all are selected.
    [[nodiscard]] std::vector<int> channels() const;
    /// The conversion that is being previewed.
    [[nodiscard]] Job job(const std::filesystem::path& output) const;

    /// In a stack with several channels, a threshold is set for `channel` alone. std::monostate puts the
    /// default back.
    void set(ParameterId id, const ParameterValue& value, int channel = 0);
    /// As the user or the preset has set it.
    [[nodiscard]] ParameterValue value(ParameterId id, int channel = 0) const;
    /// K before any size target scales it; empty if the guard is off.
    [[nodiscard]] std::optional<float> guard(int channel = 0) const { return settings().guardFor(channel); }
    /// Goes back to the preset's own guard where that will do.
    void setGuarded(bool on);
    void setSettings(const Settings& settings);
    /// Takes only the two thresholds and the K that trade error against size, and ends a size target.
    void takeThresholdsOf(const Settings& other);
    void setSelection(const Selection& selection);
    void setRegion(const std::optional<Box>& region);

    /// Brings back the thresholds that were dropped when thresholdsReset() was signalled.
    void restoreLastThresholds();

    void applyPreset(const NamedSettings& preset);
    [[nodiscard]] const NamedSettings& preset() const { return m_history[m_current].preset; }
    /// The settings are no longer those of the preset. A mask does not count.
    [[nodiscard]] bool isModified() const;
    /// Says so if the preset was made for more channels than the stack has; usually empty.
    [[nodiscard]] QString presetWarning() const;

    /// The changes in between, such as those of one drag, are undone together.
    void beginGesture();
    void endGesture();
    [[nodiscard]] bool canUndo() const { return m_current > 0; }
    [[nodiscard]] bool canRedo() const { return m_current + 1 < m_history.size(); }
    void undo();
    void redo();

Q_SIGNALS:
    void changed();
    /// A value was out of range, and nothing has changed.
    void refused(const apr::Message& message);
    /// Thresholds that were set by hand for the last stack were dropped.
    void thresholdsReset();

private:
    struct Step {
        Settings chosen;
        Selection selection;
        /// What `chosen` started from.
        NamedSettings preset;
        /// `chosen`, made to fit the open stack.
        Settings applied = {};
    };
    enum class Gesture : std::uint8_t { None, Begun, Recording };

    [[nodiscard]] const Settings& chosen() const { return m_history[m_current].chosen; }
    [[nodiscard]] bool guardsAnyChannel(const Settings& settings) const;
    /// Sets `step.applied`.
    [[nodiscard]] Step fitted(Step step) const;
    void record(Step step);
    void startNewStack();

    const StackModel& m_stack;
    std::vector<Step> m_history;
    std::size_t m_current = 0;
    Gesture m_gesture = Gesture::None;
    Settings m_lastStackSettings;
    int m_lastChannelCount = 0;
};

} // namespace apr::gui
