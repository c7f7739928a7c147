#pragma once

#include "engine/jobs/job_status.h"
#include "gui/models/settings_model.h"

namespace apr::gui {

/// The conversion that was last made from the open stack.
class ResultModel final : public QObject {
    Q_OBJECT

public:
    explicit ResultModel(const SettingsModel& settings) : m_settings(settings) {}

    /// Ignores a job that is not done, or is of another stack.
    void offer(const JobStatus& status);

    /// Null unless the preview still shows its voxels and settings.
    [[nodiscard]] const JobOutcome* previewedOutcome() const;
    /// The file that holds this time point of the stack, or else its first; empty if there is none.
    [[nodiscard]] std::filesystem::path fileAt(int time) const;
    /// The stack's time point for one in `file`; empty unless the preview shows that file.
    [[nodiscard]] std::optional<int> previewedTime(const std::filesystem::path& file, int storedTime) const;

Q_SIGNALS:
    void changed();

private:
    [[nodiscard]] bool isOfOpenStack(const JobStatus& status) const;

    const SettingsModel& m_settings;
    JobStatus m_last;
};

} // namespace apr::gui
