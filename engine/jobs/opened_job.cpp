#include "engine/jobs/opened_job.h"

#include "engine/base/checksum.h"
#include "engine/base/text.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/jobs/job_json.h"
#include "engine/tuning/settings/parameter_table.h"
#include "engine/tuning/thresholds/thresholds.h"

#include <fmt/format.h>

#include <map>

namespace apr {
namespace {

namespace fs = std::filesystem;

std::optional<Box> definiteRegion(std::optional<Box> region, Shape shape) {
    if (region) {
        for (const auto& [range, length] : {std::pair{&region->z, shape.z}, std::pair{&region->y, shape.y},
                                            std::pair{&region->x, shape.x}}) {
            range->end = range->end == Job::toTheEnd ? length : range->end;
        }
    }
    return region;
}

void checkAxisLengths(const Job& job, Shape shape) {
    if (std::max({shape.z, shape.y, shape.x}) > maxAxisLength) {
        throw InputError(
            job.input,
            fmt::format("it is {} voxels, but no axis of an .apr file may exceed 65,535", shapeText(shape)),
            Remedy::ChooseRegion);
    }
}

std::vector<int> chosenTimes(const Job& job, int timePoints) {
    std::vector<int> times = job.times;
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    return chosenOrAll(times, timePoints, "time point", job.input.string());
}

std::vector<OutputFile> outputFiles(const Job& job, const std::vector<int>& times) {
    if (job.singleFile || times.size() == 1) {
        return {{job.output, times}};
    }
    std::vector<OutputFile> outputs;
    for (const int time : times) {
        outputs.push_back({timePointFile(job.output, time), {time}});
    }
    return outputs;
}

void checkSparesInputs(const OpenedJob& opened) {
    std::error_code ignored;
    // By size, so that thousands of outputs are not each compared with thousands of inputs.
    std::multimap<std::uintmax_t, const fs::path*> inputs;
    const auto check = [&](const fs::path& output) {
        if (!fs::exists(output, ignored)) {
            return;
        }
        for (std::size_t i = inputs.size(); i < opened.inputFiles.size(); ++i) {
            inputs.emplace(fs::file_size(opened.inputFiles[i], ignored), &opened.inputFiles[i]);
        }
        const auto [first, last] = inputs.equal_range(fs::file_size(output, ignored));
        if (std::any_of(first, last,
                        [&](const auto& input) { return fs::equivalent(output, *input.second, ignored); })) {
            throw OutputError(output,
                              "it is an input of this conversion; choose another name for the output");
        }
    };
    check(opened.job.output);
    std::ranges::for_each(opened.outputs, check, &OutputFile::path);
}

std::uint64_t stampOfFile(const fs::path& file) {
    std::error_code missing;
    const std::string facts = fmt::format("{} {} {}", file.string(), fs::file_size(file, missing),
                                          fs::last_write_time(file, missing).time_since_epoch().count());
    return checksumOf(std::as_bytes(std::span(facts)));
}

/// A sum, because the order of a folder's entries is not fixed.
std::uint64_t stampOfFolder(const fs::path& folder) {
    std::uint64_t stamp = 0;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code missing;
        const fs::path& path = entry->path();
        if (!entry->is_directory(missing) && !path.filename().string().starts_with('.') && !isAprFile(path)) {
            stamp += stampOfFile(path);
        }
    }
    return stamp;
}

} // namespace

std::uint64_t OpenedJob::voxelsPerTimePoint() const {
    return series.shape().count() * series.channels.size();
}

fs::path OpenedJob::outputFolder() const {
    return job.output.has_parent_path() ? job.output.parent_path() : ".";
}

bool OpenedJob::thresholdsNeedPasses() const {
    return job.settings.preset == Preset::Bright || job.settings.targetRatio;
}

bool OpenedJob::inputChanged() const {
    if (stampOf(inputFiles) != inputStamp) {
        return true;
    }
    // A folder of planes grows by files that have no part in the stamp. That of a Zarr store covers its
    // folder.
    std::error_code ignored;
    try {
        return !job.image && fs::is_directory(job.input, ignored) &&
               !fs::equivalent(job.input, inputFiles.front(), ignored) &&
               openSource(job.input, job.source)->description().files != source->description().files;
    } catch (const Error&) {
        return true;
    }
}

std::string OpenedJob::fingerprint(const OutputFile& output) const {
    Job essence;
    essence.source = job.source;
    essence.source.series = source->description().seriesIndex;
    for (const ChannelSeries& channel : series.channels) {
        essence.channels.push_back(channel.index);
    }
    // A target ratio is reached over all chosen time points together.
    essence.times = job.settings.targetRatio ? times : output.times;
    essence.region = series.region;
    essence.settings = job.settings;
    // The stamp tells which mask it is, however its path was spelled, but not which of its datasets.
    const fs::path maskFile = sourceLocation(job.settings.mask);
    essence.settings.mask =
        maskFile.filename().string() + job.settings.mask.string().substr(maskFile.string().size());
    essence.withTree = job.withTree;
    const std::string text = jobToText(essence);
    return fmt::format("{}{:08x}-{}", fingerprintOfInput(), checksumOf(std::as_bytes(std::span(text))),
                       output.times.front());
}

std::string OpenedJob::fingerprintOfInput() const {
    return fmt::format("{:x}-", inputStamp);
}

std::vector<OutputFile> outputFilesOf(const Job& job, int timePoints) {
    return outputFiles(job, chosenTimes(job, timePoints));
}

OpenedJob openJob(const Job& job) {
    validate(job.settings);
    OpenedJob opened;
    opened.job = job;
    opened.source = job.image ? job.image : openSource(job.input, job.source);
    const SourceDescription& description = opened.source->description();
    opened.series =
        selectSeries(*opened.source, job.channels, {}, definiteRegion(job.region, description.shape));
    checkAxisLengths(job, opened.series.shape());
    opened.times = chosenTimes(job, description.timePoints);
    opened.outputs = outputFiles(job, opened.times);

    opened.outline = outlineFor(job.settings, opened.series, openMask(job.settings.mask, opened.series));
    opened.outline.withTree = job.withTree;

    opened.inputFiles = description.files;
    if (!job.settings.mask.empty()) {
        opened.inputFiles.push_back(sourceLocation(job.settings.mask));
    }
    opened.inputStamp = stampOf(opened.inputFiles);
    checkSparesInputs(opened);
    return opened;
}

std::uint64_t stampOf(std::span<const fs::path> files) {
    std::uint64_t stamp = 0;
    fs::path folder;
    fs::path realFolder;
    for (const fs::path& file : files) {
        std::error_code missing;
        if (fs::is_directory(file, missing)) {
            stamp += stampOfFolder(fs::canonical(file, missing));
            continue;
        }
        // Thousands of planes share a folder, which is resolved once.
        if (realFolder.empty() || file.parent_path() != folder) {
            folder = file.parent_path();
            realFolder = fs::canonical(folder.empty() ? "." : folder, missing);
        }
        stamp += stampOfFile(realFolder / file.filename());
    }
    return stamp;
}

} // namespace apr
