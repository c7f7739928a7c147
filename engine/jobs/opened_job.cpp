#include "engine/jobs/opened_job.h"

#include "engine/base/checksum.h"
#include "engine/base/path_text.h"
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
            fmt::format("it is {} voxels (z, y, x), but no axis of an .apr file may exceed 65,535",
                        shapeText(shape)),
            Remedy::ChooseRegion);
    }
}

std::vector<int> chosenTimes(const Job& job, int timePoints) {
    std::vector<int> times = job.times;
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    return chosenOrAll(times, timePoints, "time point", job.input.string());
}

std::vector<OutputFile> outputFiles(const Job& job, const std::vector<int>& times,
                                    const std::optional<TimeNumbering>& numbering) {
    if (job.singleFile || times.size() == 1) {
        return {{job.output, times}};
    }
    std::vector<OutputFile> outputs;
    for (const int time : times) {
        outputs.push_back({timePointFile(job.output, numbering ? numbering->numberOf(time) : time), {time}});
    }
    return outputs;
}

fs::path withoutSuffix(const fs::path& file, const std::string& suffix) {
    const std::string stem = file.stem().string();
    return file.parent_path() / (stem.substr(0, stem.size() - (stem.ends_with(suffix) ? suffix.size() : 0)) +
                                 file.extension().string());
}

/// Release 1.0.0 left the series out of names, and counted time points from 0. A job that skips existing
/// outputs keeps those names if it finds its own results under them.
void keepEarlierNames(OpenedJob& opened) {
    const SourceDescription& source = opened.source->description();
    Job earlier = opened.job;
    std::vector<fs::path> names{earlier.output};
    if (earlier.keepOtherData) {
        const int time = opened.times.front();
        const std::string stem = earlier.output.stem().string();
        const bool hasTimes =
            opened.outputs.size() == 1 && (source.timeNumbering || earlier.times.size() == 1);
        const fs::path timeless = withoutSuffix(
            earlier.output, hasTimes ? stem.substr(std::min(stem.size(), stem.rfind("_t"))) : "");
        const fs::path plain =
            withoutSuffix(timeless, fmt::format("_s{}", source.seriesNumber(source.seriesIndex)));
        names.push_back(earlier.times.size() == 1 && !earlier.singleFile ? timePointFile(plain, time)
                                                                         : plain);
    }
    for (const fs::path& name : names) {
        earlier.output = name;
        const std::vector<OutputFile> outputs = outputFiles(earlier, opened.times, {});
        if (outputs.back().path == opened.outputs.back().path) {
            continue;
        }
        std::error_code ignored;
        const auto found = std::ranges::find_if(
            outputs, [&](const OutputFile& each) { return fs::exists(each.path, ignored); });
        const std::optional<AprFacts> facts = found == outputs.end() ? std::nullopt : factsOf(found->path);
        if (facts && facts->origin && !facts->origin->seriesNumber &&
            facts->fingerprint == opened.fingerprint(*found)) {
            opened.job.output = name;
            opened.outputs = outputs;
            return;
        }
    }
}

void keepShare(std::vector<OutputFile>& outputs, Share share) {
    if (share.index < 0 || share.index >= share.count) {
        throw SettingsError(fmt::format("there is no share {} of {}", share.index, share.count));
    }
    const auto start = [&](int index) { return outputs.begin() + std::ssize(outputs) * index / share.count; };
    outputs = {start(share.index), start(share.index + 1)};
}

void checkSparesInputs(const OpenedJob& opened) {
    std::error_code ignored;
    // By size, so that thousands of outputs are not each compared with thousands of inputs.
    std::multimap<std::uintmax_t, const fs::path*> inputs;
    const auto check = [&](const fs::path& output) {
        if (!fs::exists(output, ignored)) {
            return;
        }
        for (std::size_t i = inputs.size(); i < opened.stamp.files().size(); ++i) {
            inputs.emplace(fs::file_size(opened.stamp.files()[i], ignored), &opened.stamp.files()[i]);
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
    essence.settings.mask = withReplacementCharacters(
        maskFile.filename().string() + job.settings.mask.string().substr(maskFile.string().size()));
    essence.withTree = job.withTree;
    const std::string text = jobToText(essence);
    return fmt::format("{}{:08x}-{}", fingerprintOfInput(), checksumOf(std::as_bytes(std::span(text))),
                       output.times.front());
}

std::string OpenedJob::fingerprintOfInput() const {
    return fmt::format("{:x}-", stamp.value());
}

std::vector<OutputFile> outputFilesOf(const Job& job, int timePoints,
                                      const std::optional<TimeNumbering>& numbering) {
    return outputFiles(job, chosenTimes(job, timePoints), numbering);
}

std::optional<AprFacts> factsOf(const fs::path& file) {
    try {
        return AprFile(file).facts();
    } catch (const InputError&) {
        return std::nullopt;
    }
}

OpenedJob openJob(const Job& job) {
    validate(job.settings);
    if (isAprFile(job.input)) {
        throw InputError(job.input, "it is already an .apr file");
    }
    OpenedJob opened;
    opened.job = job;
    opened.source = job.image ? job.image : openSource(job.input, job.source);
    const SourceDescription& description = opened.source->description();
    opened.series =
        selectSeries(*opened.source, job.channels, {}, definiteRegion(job.region, description.shape));
    checkAxisLengths(job, opened.series.shape());
    opened.times = chosenTimes(job, description.timePoints);
    opened.outputs = outputFiles(job, opened.times, description.timeNumbering);

    opened.outline = outlineFor(job.settings, opened.series, openMask(job.settings.mask, opened.series));
    opened.outline.withTree = job.withTree;

    opened.stamp = SourceStamp(description, job.source, job.settings.mask);
    if (job.skipExisting) {
        keepEarlierNames(opened);
    }
    keepShare(opened.outputs, job.share);
    checkSparesInputs(opened);
    return opened;
}

} // namespace apr
