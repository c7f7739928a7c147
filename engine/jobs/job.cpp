#include "engine/jobs/job.h"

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

std::filesystem::path timePointFile(const std::filesystem::path& output, int time) {
    return output.parent_path() /
           fmt::format("{}_t{:04}{}", output.stem().string(), time, output.extension().string());
}

Job withAbsolutePaths(Job job) {
    for (std::filesystem::path* path : {&job.input, &job.output, &job.settings.mask}) {
        if (!path->empty()) {
            *path = std::filesystem::absolute(*path);
        }
    }
    return job;
}

} // namespace apr
