#include "engine/jobs/verify/verify.h"

#include "engine/base/run_control.h"
#include "engine/base/safe_output.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/conversion.h"
#include "engine/compute/statistics/noise.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/studio_attribute.h"
#include "engine/jobs/source_stamp.h"
#include "engine/jobs/verify/comparison.h"
#include "engine/jobs/verify/narrowing_check.h"
#include "engine/jobs/verify/original.h"
#include "engine/jobs/verify/structure_check.h"
#include "engine/tuning/settings/settings_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace apr {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t leastCacheBytes = std::size_t{8} << 20;
constexpr std::size_t mostCacheBytes = std::size_t{128} << 20;

/// Comparing with the source has checked the structure of the first `compared` channels.
void checkAlone(const AprFile& file, int compared, VerifyReport& report, const RunControl& control) {
    const SourceDescription& stored = file.description();
    file.checkChecksums(spanOf(control, 0, 0.5));
    report.findings.emplace(
        report.findings.begin(),
        file.facts().checksums.empty()
            ? "The file has no checksums, as LibAPR writes none."
            : fmt::format("The checksums of all {} datasets match.", file.facts().checksums.size()));
    const int steps = stored.timePoints * stored.channelCount();
    for (int step = 0; step < steps; ++step) {
        const int channel = step % stored.channelCount();
        if (channel < compared) {
            continue;
        }
        const ParticleSet set = file.particles(channel, step / stored.channelCount());
        if (channel == 0 || !file.shareParticles(channel, channel - 1)) {
            checkStructure(set, stored.path.string(), partOf(spanOf(control, 0.5, 1), step, steps));
        }
        if (file.facts().checksums.empty()) {
            readAllValues(set, control);
        }
    }
    control.advance(1);
}

/// The mask of the conversion, if there was one and it still opens. Without it, more counts as lost.
std::shared_ptr<const Volume> recordedMask(const AprFacts& facts, const ImageSeries& series,
                                           VerifyReport& report) {
    try {
        const fs::path path =
            facts.origin ? settingsFromJson(nlohmann::json::parse(facts.settingsJson)).mask : "";
        auto mask = openMask(path, series);
        if (mask) {
            report.findings.push_back(
                fmt::format("What lies outside the mask {} does not count as lost.", path.string()));
        }
        return mask;
    } catch (const Error& error) {
        report.findings.push_back(
            fmt::format("What a mask left out counts as lost, as none could be read: {}.", error.what()));
        return nullptr;
    }
}

/// Compares the channels of a file with its source.
struct ChannelCheck {
    const AprFile& file;
    const ImageSource& source;
    const Original& original;
    std::shared_ptr<const Volume> mask;
    std::size_t memoryBytes;
    Backend& backend;

    [[nodiscard]] StoredImage imageOf(int channel, int time, const RunControl& control) const {
        const ChannelRecord& record = file.facts().channels[channel];
        StoredImage image{file.description().path.string(),
                          file.particles(channel, time),
                          StoredImage::stepsOf(file.quantization(channel, time)),
                          isOurs(file, channel),
                          time,
                          record.quantize.value_or(0)};
        const bool isRecorded = time < std::ssize(record.noiseCurves);
        image.noise = isRecorded ? record.noiseCurves[time] : NoiseCurve();
        image.leastNoise = image.noise.dark;
        if (image.noise.dark <= 0) {
            const NoiseEstimate estimate = estimateNoise(*original.series.channels[channel].timePoints[time],
                                                         mask.get(), {control.stop, {}});
            image.noise = isRecorded ? image.noise : estimate.curve;
            image.leastNoise = estimate.noise;
        }
        return image;
    }

    [[nodiscard]] ComparedChannel toCompare(int channel, int time, const RunControl& control) const {
        StoredImage image = imageOf(channel, time, control);
        if (file.description().timePoints * file.description().channelCount() > 1) {
            image.placeText = fmt::format("in channel {} at time point {}, ", channel, time);
        }
        const Thresholds& thresholds = file.facts().channels[channel].thresholds;
        // A lossless file is held to its voxels. The means around an exact cell may well differ from it.
        const bool isLossless = thresholds.guard == 0.0F && image.quantize <= 1;
        return {std::move(image),
                {original.series.channels[channel].timePoints[time], mask, thresholds.intensity,
                 isLossless ? 0 : defaultGuard}};
    }

    void refuseNarrowing(int channel, int time, const RunControl& control) const {
        const ChannelSeries& series = original.series.channels[channel];
        const std::string fault =
            narrowingFault(source, series.index, original.origin.times[time], *series.timePoints[time],
                           file.facts().channels[channel].thresholds.guard == 0.0F, {control.stop, {}});
        if (!fault.empty()) {
            throw AprFileError(file.description().path.string(), "it does not hold its source, as " + fault);
        }
    }

    [[nodiscard]] std::vector<ChannelReport> reports(const RunControl& control) const {
        const SourceDescription& stored = file.description();
        const auto count = static_cast<int>(original.series.channels.size());
        std::vector<ChannelReport> reports(count);
        std::vector<ErrorTotals> all(count);
        for (int channel = 0; channel < count; ++channel) {
            reports[channel].name = stored.channels[channel].name;
            reports[channel].channel = original.series.channels[channel].index;
            reports[channel].noise = file.facts().origin ? file.facts().channels[channel].noise : 0;
        }
        for (int time = 0; time < stored.timePoints; ++time) {
            std::vector<ComparedChannel> channels;
            for (int channel = 0; channel < count; ++channel) {
                channels.push_back(toCompare(channel, time, control));
            }
            const std::vector<ErrorTotals> errors =
                compareWithSource(backend, channels, memoryBytes, partOf(control, time, stored.timePoints));
            for (int channel = 0; channel < count; ++channel) {
                refuseNarrowing(channel, time, control);
                ChannelReport& report = reports[channel];
                report.noise = report.noise > 0 ? report.noise : channels[channel].image.leastNoise;
                report.lostPerTimePoint.push_back(errors[channel].lostPlaces());
                all[channel].merge(errors[channel]);
            }
        }
        for (int channel = 0; channel < count; ++channel) {
            all[channel].describe(reports[channel]);
        }
        return reports;
    }
};

std::string valuesFinding(const AprFacts& facts) {
    const bool isQuantized = facts.quantization || facts.channels.front().quantize;
    return fmt::format(
        "Every value is the {}mean of its voxels{}.", isQuantized ? "quantized " : "",
        facts.origin ? "" : ", within LibAPR's truncation and apart from particles cut by the edge");
}

std::string partialText(const std::optional<AprOrigin>& origin) {
    const std::string part = origin ? origin->partText() : "";
    return part.empty() ? "" : fmt::format("It holds only a part of the source: {}.", part);
}

/// For the file's decompressed chunks, which get half of the memory unless the comparison needs it.
std::size_t cacheBytesOf(std::size_t memoryBytes, const ImageSource* source) {
    const std::size_t comparison =
        source != nullptr ? leastComparisonBytes(source->description().shape, source->description().type) : 0;
    const std::size_t left = std::max(leastCacheBytes, memoryBytes - std::min(memoryBytes, comparison));
    return std::min({memoryBytes / 2, left, mostCacheBytes});
}

/// Empty unless the report has more lost places than are allowed.
std::string excessOf(const VerifyReport& report, const VerifyOptions& options) {
    const std::vector<ChannelVerdict> verdict = report.verdict();
    return options.maxLost && lostPlacesOf(verdict) > options.maxLost
               ? fmt::format("{}, and the limit for lost places is {}", verdictText(verdict),
                             *options.maxLost)
               : "";
}

std::vector<ChannelReport> compareChannels(const AprFile& file, const ImageSource& source,
                                           const Original& original, const VerifyOptions& options,
                                           VerifyReport& report, const RunControl& control) {
    const std::unique_ptr<Backend> cpu = makeCpuBackend();
    const ChannelCheck check{file,
                             source,
                             original,
                             recordedMask(file.facts(), original.series, report),
                             options.memoryBytes - cacheBytesOf(options.memoryBytes, &source),
                             options.backend != nullptr ? *options.backend : *cpu};
    std::vector<ChannelReport> channels = check.reports(control);
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        if (const float least = file.facts().channels[channel].thresholds.intensity;
            least != Thresholds::noIntensityThreshold) {
            report.findings.push_back(fmt::format("In channel {}, what is no brighter than the background "
                                                  "level of {:g} does not count as lost.",
                                                  channels[channel].channel, least));
        }
    }
    return channels;
}

/// Throws AprFileError or Mismatch if the file does not pass. With no `source` it is checked alone.
void check(const AprFile& file, const ImageSource* source, const VerifyOptions& options, VerifyReport& report,
           const RunControl& control) {
    const auto original =
        source != nullptr ? std::optional(originalOf(file, *source, options.source)) : std::nullopt;
    const double comparingShare = original ? 0.98 : 0;
    std::vector<ChannelReport> channels;
    // Comparing comes first, since it notes the checksums of what it decodes.
    if (original) {
        try {
            channels = compareChannels(file, *source, *original, options, report,
                                       spanOf(control, 0, comparingShare));
        } catch (const Mismatch&) {
            // The source is not to blame for a damaged file.
            file.checkChecksums({control.stop, {}});
            throw;
        }
    }
    checkAlone(file, static_cast<int>(channels.size()), report, spanOf(control, comparingShare, 1));
    report.channels = std::move(channels);
    report.partial = partialText(original ? original->origin : file.facts().origin);
    report.findings.push_back(fmt::format("The particles cover every voxel exactly once{}.",
                                          file.facts().hasTree ? ", and the tree fits them" : ""));
    if (original) {
        report.findings.push_back(valuesFinding(file.facts()));
        // Such as chunks that are not stored, or values that float32 rounds.
        for (const Message& note : source->description().notes) {
            report.findings.emplace_back("Note on the source: " + note.text(), note.remedy);
        }
        for (const std::string& part : source->description().leftOut) {
            report.findings.emplace_back("Only in the source: " + part + '.');
        }
    }
}

/// Without a `source`, it opens `sourcePath` if that is given.
VerifyReport reportOn(const fs::path& path, const ImageSource* source, const fs::path& sourcePath,
                      const VerifyOptions& options, const RunControl& control) {
    VerifyReport report;
    std::shared_ptr<const ImageSource> opened;
    try {
        const AprFile file(path, cacheBytesOf(options.memoryBytes, source), ReadPattern::Once);
        SourceStamp stamp;
        if (!sourcePath.empty()) {
            opened = openAsConverted(file, sourcePath, options.source.options);
            source = opened.get();
            stamp = {source->description(), optionsAsConverted(file.facts().origin, options.source.options)};
        }
        check(file, source, options, report, control);
        stamp.throwIfChanged();
        if (const std::string excess = excessOf(report, options); !excess.empty()) {
            report.fault = fmt::format("{}: {}", path.string(), excess);
        } else if (options.maxLost && source == nullptr) {
            report.fault = path.string() + ": its lost places cannot be counted without the source";
        }
    } catch (const AprFileError& error) {
        report.fault = error.what();
    } catch (const Mismatch& mismatch) {
        report.fault = fmt::format("{} does not belong to {}: {}", path.string(),
                                   source->description().path.string(), mismatch.what());
    }
    return report;
}

} // namespace

std::vector<ChannelVerdict> VerifyReport::verdict() const {
    std::vector<ChannelVerdict> verdict;
    for (const ChannelReport& report : channels) {
        verdict.push_back({report.channel, report.error});
    }
    return verdict;
}

std::size_t leastVerifyBytes(Shape shape, VoxelType type) {
    return leastCacheBytes + leastComparisonBytes(shape, type);
}

std::size_t mostVerifyBytes(std::span<const ChannelInput> channels,
                            const std::shared_ptr<const Volume>& mask) {
    std::vector<SourceImage> sources;
    for (const ChannelInput& channel : channels) {
        sources.push_back({channel.volume, mask});
    }
    // The file holds a value and a column for each voxel at most, and a seventh more for the tree.
    const std::size_t cacheBytes =
        std::min(mostCacheBytes, leastCacheBytes + 7 * sources.front().voxels->shape().count());
    const std::size_t comparison = mostComparisonBytes(sources);
    return comparison + std::clamp(comparison, cacheBytes, mostCacheBytes);
}

VerifyReport verifyApr(const fs::path& file, const ImageSource* source, const VerifyOptions& options,
                       const RunControl& control) {
    return reportOn(file, source, {}, options, control);
}

VerifyReport verifyApr(const fs::path& file, const fs::path& source, const VerifyOptions& options,
                       const RunControl& control) {
    return reportOn(file, nullptr, source, options, control);
}

VerifyReport verifyAndRecord(const SafeOutput& output, const ImageSource& source,
                             const VerifyOptions& options, const RunControl& control) {
    // Only the cause is passed on, since the temporary name means nothing to the user.
    const auto refusal = [&](const Error& fault) {
        return OutputError(output.destination(),
                           "it was not written, as it failed verification: " + fault.message().cause);
    };
    VerifyReport report;
    std::optional<StudioAttribute> attribute;
    try {
        const AprFile file(output.temporaryPath(), cacheBytesOf(options.memoryBytes, &source),
                           ReadPattern::Once);
        check(file, &source, options, report, control);
        attribute = file.studioAttribute();
    } catch (const AprFileError& fault) {
        throw refusal(fault);
    } catch (const Mismatch& fault) {
        throw refusal(fault);
    }
    if (const std::string excess = excessOf(report, options); !excess.empty()) {
        throw OutputError(output.destination(), "it was not written, as " + excess);
    }
    std::vector<MeasuredError> errors;
    std::ranges::transform(report.channels, std::back_inserter(errors), &ChannelReport::error);
    hdf5::explainFailure<OutputError>(cannotWrite(output.destination()), [&] {
        attribute.value().recordErrors(output.temporaryPath(), errors);
    });
    return report;
}

} // namespace apr
