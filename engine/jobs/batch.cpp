#include "engine/jobs/batch.h"

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/formats/readers/find_sources.h"
#include "engine/jobs/machine.h"
#include "engine/jobs/opened_job.h"
#include "engine/tuning/thresholds/thresholds.h"

#include <fmt/format.h>

#include <set>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// Without "." and ".." or a final slash.
fs::path plainAbsolute(const fs::path& path) {
    const fs::path plain = fs::absolute(path).lexically_normal();
    return plain.has_filename() ? plain : plain.parent_path();
}

fs::path folderBeside(const fs::path& input) {
    const fs::path location = sourceLocation(input);
    const fs::path name = location.filename();
    return name.empty() || name == "." || name == ".." ? plainAbsolute(location).parent_path()
                                                       : location.parent_path();
}

std::string outputName(const std::string& pattern, const fs::path& input, std::size_t number) {
    std::string name;
    try {
        name = fmt::format(
            fmt::runtime(pattern), fmt::arg("name", sourceName(input)),
            fmt::arg("folder", plainAbsolute(sourceLocation(input)).parent_path().filename().string()),
            fmt::arg("number", number));
    } catch (const fmt::format_error&) {
        throw SettingsError(
            fmt::format("the name pattern \"{}\" may use only {{name}}, {{folder}} and {{number}}", pattern));
    }
    if (pattern.empty() || pattern.find('/') != std::string::npos) {
        throw SettingsError("the name pattern must give a file name, with no slash");
    }
    return pattern.ends_with(".apr") ? name : name + ".apr";
}

/// "name.apr" for "name_t0007.apr", and otherwise empty.
fs::path seriesOutputOf(const fs::path& file) {
    const std::string stem = file.stem().string();
    const std::size_t digits = stem.find_last_not_of("0123456789") + 1;
    if (stem.size() - digits < 4 || !std::string_view(stem).substr(0, digits).ends_with("_t")) {
        return {};
    }
    return file.parent_path() / (stem.substr(0, digits - 2) + file.extension().string());
}

std::set<fs::path> namesWrittenBy(const Job& job) {
    std::set<fs::path> names;
    try {
        for (const OutputFile& output : openJob(job).outputs) {
            names.insert(output.path.filename());
        }
    } catch (const Error&) {
        // It will fail by itself, and write nothing.
        return {};
    }
    return names;
}

} // namespace

std::vector<BatchInput> findBatchInputs(std::span<const fs::path> roots, const RunControl& control,
                                        const std::string& namePattern) {
    std::vector<BatchInput> inputs;
    std::set<fs::path> seen;
    for (const fs::path& root : roots) {
        for (const fs::path& path : findSources(root, control, namePattern)) {
            const fs::path whole = plainAbsolute(path);
            if (seen.insert(whole).second) {
                inputs.push_back({path, whole.lexically_relative(plainAbsolute(root)).parent_path()});
            }
        }
    }
    return inputs;
}

std::vector<Job> planBatch(const Job& model, std::span<const BatchInput> inputs, const BatchNaming& naming) {
    std::vector<Job> jobs;
    for (const BatchInput& input : inputs) {
        Job& job = jobs.emplace_back(model);
        job.input = input.path;
        job.createFolder = !naming.folder.empty();
        job.output = (job.createFolder ? naming.folder / input.subfolder : folderBeside(input.path)) /
                     outputName(naming.pattern, input.path, jobs.size());
        if (job.times.size() == 1 && !job.singleFile) {
            job.output = timePointFile(job.output, job.times.front());
        }
    }
    return jobs;
}

Settings withHeldThresholds(const Job& job, const RunControl& control) {
    const ImageSeries series = openJob(job).series;
    const SeriesThresholds found =
        findThresholds(*makeCpuBackend(), job.settings, series, comfortableBytes, control);
    Settings held = job.settings;
    held.targetRatio.reset();
    for (std::size_t i = 0; i < found.channels.size(); ++i) {
        ThresholdOverrides& fixed = held.channelThresholds[series.channels[i].index];
        fixed.gradient = found.channels[i].thresholds.gradient;
        fixed.scaleFloor = found.channels[i].thresholds.scaleFloor;
        // Giving both thresholds would otherwise turn the guard off.
        held.guard = found.channels[i].thresholds.guard ? found.channels[i].thresholds.guard : held.guard;
    }
    return held;
}

std::vector<std::optional<std::size_t>> findClashes(std::span<const Job> jobs) {
    std::vector<std::optional<std::size_t>> clashes(jobs.size());
    std::map<fs::path, fs::path> realFolders;
    std::map<fs::path, std::size_t> writers;
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        const fs::path output = fs::absolute(jobs[index].output);
        const auto [folder, isNew] = realFolders.try_emplace(output.parent_path());
        if (isNew) {
            std::error_code unreachable;
            folder->second = fs::weakly_canonical(folder->first, unreachable);
            folder->second = unreachable ? folder->first : folder->second;
        }
        if (const auto [writer, isFirst] = writers.try_emplace(folder->second / output.filename(), index);
            !isFirst) {
            clashes[index] = writer->second;
        }
    }
    // Only opening name.tif tells whether it is a time series that clashes with name_t0007.tif.
    std::map<std::size_t, std::set<fs::path>> seriesNames;
    for (const auto& [output, index] : writers) {
        if (const auto series = writers.find(seriesOutputOf(output)); series != writers.end()) {
            const std::size_t other = series->second;
            if (!seriesNames.contains(other)) {
                seriesNames[other] = namesWrittenBy(jobs[other]);
            }
            if (seriesNames[other].contains(output.filename())) {
                clashes[std::max(index, other)] = std::min(index, other);
            }
        }
    }
    return clashes;
}

void checkNoClashes(std::span<const Job> jobs) {
    const auto clashes = findClashes(jobs);
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        if (clashes[index]) {
            const Job& first = jobs[*clashes[index]];
            const Job& second = jobs[index];
            throw SettingsError(fmt::format("{} and {} would both be written to {}; a name pattern with "
                                            "{{folder}} or {{number}} tells them apart",
                                            first.input.string(), second.input.string(),
                                            std::max(first.output, second.output).string()));
        }
    }
}

} // namespace apr
