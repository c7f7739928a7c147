#include "engine/jobs/verify/verify.h"

#include "engine/base/run_control.h"
#include "engine/base/safe_output.h"
#include "engine/compute/statistics/noise.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/studio_attribute.h"
#include "engine/formats/hdf5/objects.h"
#include "engine/jobs/verify/comparison.h"
#include "engine/jobs/verify/original.h"
#include "engine/jobs/verify/structure_check.h"

#include <fmt/format.h>

namespace apr {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t leastCacheBytes = std::size_t{8} << 20;

void checkAlone(const AprFile& file, bool checkCoverage, VerifyReport& report, const RunControl& control) {
    const SourceDescription& stored = file.description();
    file.checkChecksums(spanOf(control, 0, 0.5));
    report.findings.push_back(
        file.facts().checksums.empty()
            ? "The file has no checksums, as LibAPR writes none."
            : fmt::format("The checksums of all {} datasets match.", file.facts().checksums.size()));
    const int steps = stored.timePoints * stored.channelCount();
    for (int step = 0; step < steps; ++step) {
        const int channel = step % stored.channelCount();
        const ParticleSet set = file.particles(channel, step / stored.channelCount());
        const bool isNew = channel == 0 || !file.shareParticles(channel, channel - 1);
        if (isNew && (set.tree || checkCoverage)) {
            checkStructure(set, stored.path.string(), partOf(spanOf(control, 0.5, 1), step, steps));
        }
        if (file.facts().checksums.empty() && checkCoverage) {
            readAllValues(set, control);
        }
    }
}

ChannelReport compareChannel(const AprFile& file, const ImageSeries& source, int channel,
                             std::size_t memoryBytes, const RunControl& control) {
    const SourceDescription& stored = file.description();
    const auto& volumes = source.channels[channel].timePoints;
    ErrorTotals errors;
    for (int time = 0; time < stored.timePoints; ++time) {
        const StoredImage image{stored.path.string(), file.particles(channel, time),
                                file.quantization(channel, time), isOurs(file, channel)};
        try {
            errors.merge(compareWithSource(image, *volumes[time], time, memoryBytes,
                                           partOf(control, time, stored.timePoints)));
        } catch (const Mismatch& mismatch) {
            throw Mismatch(
                stored.timePoints * stored.channelCount() == 1
                    ? mismatch.what()
                    : fmt::format("in channel {} at time point {}, {}", channel, time, mismatch.what()));
        }
    }
    const double storedNoise = file.facts().origin ? file.facts().channels[channel].noise : 0.0;
    const double noise =
        storedNoise > 0 ? storedNoise : estimateNoise(*volumes.front(), nullptr, {control.stop, {}}).noise;
    ChannelReport report{stored.channels[channel].name,
                         source.channels[channel].index,
                         errors.measured(),
                         noise,
                         {},
                         errors.places.list(),
                         {}};
    report.error.rmseInNoise = report.error.rmse / noise;
    for (ErrorPlace& place : report.places) {
        place.inNoise /= -noise;
    }
    return report;
}

std::string valuesFinding(const AprFacts& facts) {
    return fmt::format("Every value is the {}mean of its voxels{}.", facts.quantization ? "quantized " : "",
                       facts.origin ? ""
                                    : ", within LibAPR's truncation and apart from cells cut by the edge");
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
    return std::min({memoryBytes / 2, left, 2 * AprFile::defaultCacheBytes});
}

/// Throws AprFileError or Mismatch if the file does not pass. With no `source` it is checked alone.
void check(const AprFile& file, const ImageSource* source, const VerifyOptions& options, VerifyReport& report,
           const RunControl& control) {
    const auto original =
        source != nullptr ? std::optional(originalOf(file, *source, options.source)) : std::nullopt;
    const double aloneShare = original ? 0.2 : 1.0;
    checkAlone(file, !original, report, spanOf(control, 0, aloneShare));

    std::vector<ChannelReport> channels;
    const int channelCount = original ? static_cast<int>(original->series.channels.size()) : 0;
    for (int channel = 0; channel < channelCount; ++channel) {
        channels.push_back(compareChannel(file, original->series, channel, options.memoryBytes / 2,
                                          partOf(spanOf(control, aloneShare, 1), channel, channelCount)));
    }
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
        const AprFile file(path, cacheBytesOf(options.memoryBytes, source));
        if (!sourcePath.empty()) {
            opened = openAsConverted(file, sourcePath, options.source.options);
            source = opened.get();
        }
        check(file, source, options, report, control);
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
    const std::string name = output.destination().string();
    // Only the cause is passed on, since the temporary name means nothing to the user.
    const auto refusal = [&](const Error& fault) {
        return OutputError(output.destination(),
                           "it was not written, as it failed verification: " + fault.message().cause);
    };
    VerifyReport report;
    try {
        check(AprFile(output.temporaryPath(), cacheBytesOf(options.memoryBytes, &source)), &source, options,
              report, control);
    } catch (const AprFileError& fault) {
        throw refusal(fault);
    } catch (const Mismatch& fault) {
        throw refusal(fault);
    }
    std::vector<MeasuredError> errors;
    std::ranges::transform(report.channels, std::back_inserter(errors), &ChannelReport::error);
    hdf5::explainFailure<OutputError>("cannot write " + name, [&] {
        const auto turn = hdf5::takeTurn();
        hdf5::Handle file = hdf5::openFileForUpdate(output.temporaryPath());
        StudioAttribute attribute = StudioAttribute::read(file, name).value();
        attribute.setMeasuredErrors(errors);
        attribute.write(file);
        file.close();
    });
    return report;
}

} // namespace apr
