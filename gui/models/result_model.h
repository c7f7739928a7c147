#pragma once

#include "engine/jobs/job_status.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"

namespace apr::gui {

/// The conversions that were last made from the open stack, one for each of its series.
class ResultModel final : public QObject {
    Q_OBJECT

public:
    ResultModel(const StackModel& stack, const SettingsModel& settings)
        : m_stack(stack), m_settings(settings) {}

    /// Ignores a job that is not done, or is of another stack.
    void offer(const JobStatus& status);

    /// Null unless the preview still shows its voxels and settings.
    [[nodiscard]] const JobOutcome* previewedOutcome() const;
    /// The file that holds this time point of the stack, or else its first; empty if there is none.
    [[nodiscard]] std::filesystem::path fileAt(int time) const;
    /// Those of all its series; empty unless they hold all of the source between them.
    [[nodiscard]] std::vector<std::filesystem::path> filesOfWholeSource() const;
    /// The stack's time point for one in `file`; empty unless the preview shows that file.
    [[nodiscard]] std::optional<int> previewedTime(const std::filesystem::path& file, int storedTime) const;

Q_SIGNALS:
    void changed();

private:
    [[nodiscard]] bool isOfOpenSource(const Job& job) const;
    /// Null if that series has none.
    [[nodiscard]] const JobStatus* lastOf(int series) const;
    [[nodiscard]] const JobStatus* lastInView() const { return lastOf(m_stack.description().seriesIndex); }

    const StackModel& m_stack;
    const SettingsModel& m_settings;
    std::map<int, JobStatus> m_lastOfSeries;
};

} // namespace apr::gui
