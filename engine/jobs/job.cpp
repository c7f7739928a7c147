#include "engine/compute/pipeline/backend.h"
#include "engine/jobs/job_status.h"

#include <fmt/format.h>

namespace apr {

std::string_view backendChoiceName(BackendChoice choice) {
    return choice == BackendChoice::Auto ? "auto" : choice == BackendChoice::Cpu ? "cpu" : "cuda";
}

BackendChoice backendChoiceNamed(std::string_view name) {
    for (const BackendChoice choice : {BackendChoice::Auto, BackendChoice::Cpu, BackendChoice::Cuda}) {
        if (name == backendChoiceName(choice)) {
            return choice;
        }
    }
    throw SettingsError(fmt::format("\"{}\" is not a backend: choose auto, cpu or cuda", name));
}

std::filesystem::path timePointFile(const std::filesystem::path& output, int number) {
    return output.parent_path() /
           fmt::format("{}_t{:04}{}", output.stem().string(), number, output.extension().string());
}

Job withAbsolutePaths(Job job) {
    for (std::filesystem::path* path : {&job.input, &job.output, &job.settings.mask}) {
        if (!path->empty()) {
            *path = std::filesystem::absolute(*path);
        }
    }
    return job;
}

std::string_view stateName(JobState state) {
    constexpr std::array names{"waiting", "running", "done", "skipped", "failed", "cancelled"};
    return names.at(static_cast<std::size_t>(state));
}

std::string_view stageName(JobStage stage) {
    constexpr std::array names{"opening", "finding thresholds", "converting", "writing", "verifying"};
    return names.at(static_cast<std::size_t>(stage));
}

void JobOutcome::addVerdict(std::span<const ChannelVerdict> channels) {
    for (const ChannelVerdict& more : channels) {
        if (const auto known = std::ranges::find(verdict, more.channel, &ChannelVerdict::channel);
            known != verdict.end()) {
            known->error.add(more.error);
        } else {
            verdict.push_back(more);
        }
    }
}

void JobOutcome::setBackend(const Backend& used) {
    backend = backendChoiceName(used.isGpu() ? BackendChoice::Cuda : BackendChoice::Cpu);
    card = used.isGpu() ? used.name() : "";
}

std::string JobOutcome::backendText() const {
    return card.empty() ? "CPU" : "CUDA (" + card + ")";
}

double JobOutcome::voxelsPerParticle() const {
    return particles == 0 ? 0.0 : static_cast<double>(voxels) / static_cast<double>(particles);
}

} // namespace apr
