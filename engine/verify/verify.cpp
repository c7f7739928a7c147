#include "engine/verify/verify.h"

#include "engine/aprfile/apr_file_error.h"
#include "engine/aprfile/layout.h"
#include "engine/aprfile/safe_output.h"
#include "engine/aprfile/studio_attribute.h"
#include "engine/core/work_parts.h"
#include "engine/hdf5/objects.h"
#include "engine/readers/cropped_volume.h"
#include "engine/statistics/noise.h"
#include "engine/verify/comparison.h"
#include "engine/verify/structure_check.h"

#include <fmt/format.h>

#include <numeric>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// For the work between two shares of `control`'s, which must outlive it.
RunControl spanOf(const RunControl& control, double from, double to) {
    return {control.stop, [=, &control](double share) { control.advance(from + (to - from) * share); }};
}

std::string shapeText(Shape shape) {
    return fmt::format("{} × {} × {}", shape.z, shape.y, shape.x);
}

/// The source's index for each of `storedCount` channels or time points.
std::vector<int> sourceIndices(const std::vector<int>& asked, const std::vector<int>& recorded,
                               int storedCount, int sourceCount, std::string_view what) {
    std::vector<int> indices = asked.empty() ? recorded : asked;
    if (indices.empty()) {
        indices.resize(sourceCount);
        std::iota(indices.begin(), indices.end(), 0);
    }
    if (std::ssize(indices) != storedCount) {
        throw Mismatch(fmt::format("the number of {}s is {} in the file and {} in the source", what,
                                   storedCount, indices.size()));
    }
    for (const int index : indices) {
        if (!Range{0, sourceCount}.contains(index)) {
            throw Mismatch(fmt::format("the source has no {} {}", what, index));
        }
    }
    return indices;
}

/// False in LibAPR's files, and for values that pyapr has added to one of ours.
bool isOurs(const AprFile& file, int channel) {
    return file.facts().checksums.contains(layout::timePointGroup(0) + "/" + layout::valuesDataset(channel));
}

/// The parts of a source that a file was made from.
class SourceSelection {
public:
    SourceSelection(const AprFile& file, const ImageSource& source, const VerifyOptions& options)
        : m_source(source) {
        const SourceDescription& stored = file.description();
        const SourceDescription& found = source.description();
        const AprOrigin origin = file.facts().origin.value_or(AprOrigin{{}, {}, stored.shape, {}, {}});
        if (found.shape != origin.shape || found.type != stored.type) {
            throw Mismatch(fmt::format("it was made from {} voxels of {}, but the source has {} of {}",
                                       shapeText(origin.shape), voxelTypeName(stored.type),
                                       shapeText(found.shape), voxelTypeName(found.type)));
        }
        m_region = origin.region;
        if (m_region.value_or(Box::whole(found.shape)).shape() != stored.shape) {
            throwDamaged(stored.path.string(), "its size is not that of the region that it records");
        }
        std::vector<int> recordedChannels;
        for (const ChannelRecord& channel : file.facts().channels) {
            if (isOurs(file, static_cast<int>(recordedChannels.size()))) {
                recordedChannels.push_back(channel.sourceChannel);
            }
        }
        const auto channelCount =
            recordedChannels.empty() ? stored.channelCount() : std::ssize(recordedChannels);
        m_channels = sourceIndices(options.sourceChannels, recordedChannels, static_cast<int>(channelCount),
                                   found.channelCount(), "channel");
        m_times = sourceIndices(options.sourceTimes, origin.times, stored.timePoints, found.timePoints,
                                "time point");
    }

    [[nodiscard]] int channelCount() const { return static_cast<int>(m_channels.size()); }

    /// For the file's own indices.
    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time) const {
        auto whole = m_source.volume(m_channels[channel], m_times[time]);
        return m_region ? cropVolume(whole, *m_region) : whole;
    }

private:
    const ImageSource& m_source;
    std::optional<Box> m_region;
    std::vector<int> m_channels;
    std::vector<int> m_times;
};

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

ChannelReport compareChannel(const AprFile& file, const SourceSelection& source, int channel,
                             std::size_t memoryBytes, const RunControl& control) {
    const SourceDescription& stored = file.description();
    ErrorTotals errors;
    for (int time = 0; time < stored.timePoints; ++time) {
        const StoredImage image{stored.path.string(), file.particles(channel, time),
                                file.quantization(channel, time), isOurs(file, channel)};
        try {
            errors.merge(compareWithSource(image, *source.volume(channel, time), time, memoryBytes,
                                           partOf(control, time, stored.timePoints)));
        } catch (const Mismatch& mismatch) {
            throw Mismatch(
                stored.timePoints * stored.channelCount() == 1
                    ? mismatch.what()
                    : fmt::format("in channel {} at time point {}, {}", channel, time, mismatch.what()));
        }
    }
    const double storedNoise = file.facts().origin ? file.facts().channels[channel].noise : 0.0;
    const double noise = storedNoise > 0
                             ? storedNoise
                             : estimateNoise(*source.volume(channel, 0), nullptr, {control.stop, {}}).noise;
    return {stored.channels[channel].name, errors.measured(), noise, errors.places()};
}

std::string valuesFinding(const AprFacts& facts) {
    return fmt::format("Every value is the {}mean of its voxels{}.", facts.quantization ? "quantized " : "",
                       facts.origin ? ""
                                    : ", within LibAPR's truncation and apart from cells cut by the edge");
}

std::shared_ptr<const ImageSource> openAsConverted(const fs::path& source, const AprFacts& facts,
                                                   const SourceOptions& asked) {
    const bool useRecord = facts.origin && asked == SourceOptions();
    try {
        return openSource(source, useRecord ? facts.origin->options : asked);
    } catch (const SettingsError& error) {
        if (!useRecord) {
            throw;
        }
        throw InputError(std::string("the source is not laid out like the one that was converted: ") +
                         error.what());
    }
}

/// `findSource` gives null to check the file alone.
VerifyReport verifyWith(const fs::path& path,
                        const std::function<const ImageSource*(const AprFile&)>& findSource,
                        const VerifyOptions& options, const RunControl& control) {
    VerifyReport report;
    std::string sourceName;
    try {
        const AprFile file(path, std::min(options.memoryBytes / 2, 2 * AprFile::defaultCacheBytes));
        const ImageSource* source = findSource(file);
        std::optional<SourceSelection> selection;
        if (source != nullptr) {
            sourceName = source->description().path.string();
            selection.emplace(file, *source, options);
        }
        const double aloneShare = selection ? 0.2 : 1.0;
        checkAlone(file, !selection, report, spanOf(control, 0, aloneShare));
        std::vector<ChannelReport> channels;
        const int channelCount = selection ? selection->channelCount() : 0;
        for (int channel = 0; channel < channelCount; ++channel) {
            channels.push_back(compareChannel(file, *selection, channel, options.memoryBytes / 2,
                                              partOf(spanOf(control, aloneShare, 1), channel, channelCount)));
        }
        report.channels = std::move(channels);
        report.findings.push_back(fmt::format("The particles cover every voxel exactly once{}.",
                                              file.facts().hasTree ? ", and the tree fits them" : ""));
        if (selection) {
            report.findings.push_back(valuesFinding(file.facts()));
        }
    } catch (const AprFileError& error) {
        report.fault = error.what();
    } catch (const Mismatch& mismatch) {
        report.fault =
            fmt::format("{} does not belong to {}: {}", path.string(), sourceName, mismatch.what());
    }
    return report;
}

} // namespace

VerifyReport verifyApr(const fs::path& file, const ImageSource* source, const VerifyOptions& options,
                       const RunControl& control) {
    return verifyWith(file, [source](const AprFile&) { return source; }, options, control);
}

VerifyReport verifyApr(const fs::path& file, const fs::path& source, const VerifyOptions& options,
                       const RunControl& control) {
    std::shared_ptr<const ImageSource> opened;
    const auto open = [&](const AprFile& stored) {
        if (!source.empty()) {
            opened = openAsConverted(source, stored.facts(), options.source);
        }
        return opened.get();
    };
    return verifyWith(file, open, options, control);
}

VerifyReport verifyAndRecord(const SafeOutput& output, const ImageSource& source,
                             const VerifyOptions& options, const RunControl& control) {
    const std::string name = output.destination().string();
    VerifyReport report = verifyApr(output.temporaryPath(), &source, options, control);
    if (!report.passed()) {
        throw OutputError(
            fmt::format("{} was not written, as it failed verification: {}", name, report.fault));
    }
    std::vector<MeasuredError> errors;
    std::ranges::transform(report.channels, std::back_inserter(errors), &ChannelReport::error);
    hdf5::explainFailure<OutputError>("cannot write " + name, [&] {
        hdf5::Handle file = hdf5::openFileForUpdate(output.temporaryPath());
        StudioAttribute attribute = StudioAttribute::read(file, name).value();
        attribute.setMeasuredErrors(errors);
        attribute.write(file);
        file.close();
    });
    return report;
}

} // namespace apr
