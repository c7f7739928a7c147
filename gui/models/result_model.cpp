#include "gui/models/result_model.h"

namespace apr::gui {

bool ResultModel::isOfOpenStack(const JobStatus& status) const {
    const Job open = m_settings.job({});
    return status.state == JobState::Done && status.job->input == open.input &&
           status.job->source.series == open.source.series && status.job->source.axes == open.source.axes;
}

void ResultModel::offer(const JobStatus& status) {
    if (isOfOpenStack(status)) {
        m_last = status;
        Q_EMIT changed();
    }
}

const JobOutcome* ResultModel::previewedOutcome() const {
    const Job open = m_settings.job({});
    const auto essence = [](const Job& job) { return std::tie(job.channels, job.region, job.settings); };
    return isOfOpenStack(m_last) && essence(*m_last.job) == essence(open) ? &m_last.outcome : nullptr;
}

std::filesystem::path ResultModel::fileAt(int time) const {
    const std::vector<std::filesystem::path>& files = m_last.outcome.outputs;
    if (!isOfOpenStack(m_last) || files.empty()) {
        return {};
    }
    const std::vector<int>& times = m_last.job->times;
    const std::size_t index = times.empty() ? time : std::ranges::find(times, time) - times.begin();
    return index < files.size() ? files[index] : files.front();
}

std::optional<int> ResultModel::previewedTime(const std::filesystem::path& file, int storedTime) const {
    const std::vector<std::filesystem::path>& files = m_last.outcome.outputs;
    const auto found = std::ranges::find(files, file);
    if (found == files.end() || previewedOutcome() == nullptr) {
        return {};
    }
    // Either one file holds all the chosen time points, or each file holds one.
    const int chosen = static_cast<int>(found - files.begin()) + storedTime;
    return m_last.job->times.empty() ? chosen : m_last.job->times.at(chosen);
}

} // namespace apr::gui
