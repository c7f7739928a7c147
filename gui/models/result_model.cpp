#include "gui/models/result_model.h"

namespace apr::gui {

bool ResultModel::isOfOpenSource(const Job& job) const {
    const Stack& open = m_stack.stack();
    return job.input == open.path && job.source.axes == open.options.axes &&
           job.source.pattern == open.options.pattern;
}

const JobStatus* ResultModel::lastOf(int series) const {
    const auto found = m_lastOfSeries.find(series);
    return found != m_lastOfSeries.end() && isOfOpenSource(*found->second.job) ? &found->second : nullptr;
}

void ResultModel::offer(const JobStatus& status) {
    if (status.state == JobState::Done && isOfOpenSource(*status.job)) {
        m_lastOfSeries[status.job->source.series.value_or(0)] = status;
        Q_EMIT changed();
    }
}

const JobOutcome* ResultModel::previewedOutcome() const {
    const JobStatus* last = lastInView();
    const Job open = m_settings.job({});
    const auto essence = [](const Job& job) { return std::tie(job.channels, job.region, job.settings); };
    return last != nullptr && essence(*last->job) == essence(open) ? &last->outcome : nullptr;
}

std::filesystem::path ResultModel::fileAt(int time) const {
    const JobStatus* last = lastInView();
    if (last == nullptr || last->outcome.outputs.empty()) {
        return {};
    }
    const std::vector<std::filesystem::path>& files = last->outcome.outputs;
    const std::vector<int>& times = last->job->times;
    const std::size_t index = times.empty() ? time : std::ranges::find(times, time) - times.begin();
    return index < files.size() ? files[index] : files.front();
}

std::vector<std::filesystem::path> ResultModel::filesOfWholeSource() const {
    std::vector<std::filesystem::path> files;
    for (int series = 0; series < std::ssize(m_stack.description().series); ++series) {
        const JobStatus* last = lastOf(series);
        if (last == nullptr || !last->job->channels.empty() || !last->job->times.empty() ||
            last->job->region) {
            return {};
        }
        files.insert(files.end(), last->outcome.outputs.begin(), last->outcome.outputs.end());
    }
    return files;
}

std::optional<int> ResultModel::previewedTime(const std::filesystem::path& file, int storedTime) const {
    if (previewedOutcome() == nullptr) {
        return {};
    }
    const JobStatus& last = *lastInView();
    const std::vector<std::filesystem::path>& files = last.outcome.outputs;
    const auto found = std::ranges::find(files, file);
    if (found == files.end()) {
        return {};
    }
    // Either one file holds all the chosen time points, or each file holds one.
    const int chosen = static_cast<int>(found - files.begin()) + storedTime;
    return last.job->times.empty() ? chosen : last.job->times.at(chosen);
}

} // namespace apr::gui
