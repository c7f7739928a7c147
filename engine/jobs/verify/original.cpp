#include "engine/jobs/verify/original.h"

#include "engine/base/text.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/layout.h"

#include <fmt/format.h>

namespace apr {
namespace {

/// The source's index for each of `storedCount` channels or time points.
std::vector<int> sourceIndices(const std::vector<int>& asked, const std::vector<int>& recorded,
                               int storedCount, int sourceCount, std::string_view what) {
    std::vector<int> indices;
    try {
        indices = chosenOrAll(asked.empty() ? recorded : asked, sourceCount, what, "the source");
    } catch (const SettingsError& error) {
        throw Mismatch(error.what());
    }
    if (std::ssize(indices) != storedCount) {
        throw Mismatch(fmt::format("the number of {}s is {} in the file and {} in the source", what,
                                   storedCount, indices.size()));
    }
    return indices;
}

} // namespace

bool isOurs(const AprFile& file, int channel) {
    return file.facts().checksums.contains(layout::timePointGroup(0) + "/" + layout::valuesDataset(channel));
}

SourceOptions optionsAsConverted(const std::optional<AprOrigin>& origin, const SourceOptions& asked) {
    if (!origin) {
        return asked;
    }
    const SourceOptions& recorded = origin->options;
    SourceOptions options = asked;
    options.series = asked.series ? asked.series : recorded.series;
    options.axes = asked.axes.empty() ? recorded.axes : asked.axes;
    options.pattern = asked.pattern.empty() ? recorded.pattern : asked.pattern;
    options.acceptPartial = asked.acceptPartial || recorded.acceptPartial;
    options.sparse = asked.sparse || recorded.sparse;
    return options;
}

std::vector<int> timesInSource(const AprOrigin& origin, const SourceDescription& source) {
    std::vector<int> times = origin.times;
    if (origin.timeNumbering && source.timeNumbering) {
        for (int& time : times) {
            time = source.timeNumbering->timeOf(origin.timeNumbering->numberOf(time));
        }
    }
    return times;
}

std::shared_ptr<const ImageSource> openAsConverted(const AprFile& file, const std::filesystem::path& source,
                                                   const SourceOptions& asked, std::size_t cacheBytes) {
    try {
        return openSource(source, optionsAsConverted(file.facts().origin, asked), cacheBytes);
    } catch (const SettingsError& error) {
        if (!file.facts().origin || asked != SourceOptions()) {
            throw;
        }
        throw InputError(std::string("the source is not laid out like the one that was converted: ") +
                         error.what());
    }
}

Original originalOf(const AprFile& file, const ImageSource& source, const SourceChoice& asked) {
    const SourceDescription& stored = file.description();
    const SourceDescription& found = source.description();
    AprOrigin origin = file.facts().origin.value_or(AprOrigin());
    const Shape wanted = file.facts().origin ? origin.shape : stored.shape;
    // Quiet integer stacks get float32 values.
    const bool keepsFractions = file.facts().origin && stored.type == VoxelType::Float32;
    if (found.shape != wanted || (found.type != stored.type && !keepsFractions)) {
        throw Mismatch(fmt::format("it was made from {} voxels of {}, but the source has {} of {}",
                                   shapeText(wanted), voxelTypeName(stored.type), shapeText(found.shape),
                                   voxelTypeName(found.type)));
    }
    if (origin.region.value_or(Box::whole(found.shape)).shape() != stored.shape) {
        throwDamaged(stored.path.string(), "its size is not that of the region that it records");
    }
    // The source may have grown since, so its counts are taken as they are now.
    origin.options.series = found.seriesIndex;
    origin.shape = found.shape;
    origin.seriesCount = static_cast<int>(found.series.size());
    origin.channelCount = found.channelCount();
    origin.timePoints = found.timePoints;
    const auto storedChannels = origin.channels.empty() ? stored.channels.size() : origin.channels.size();
    origin.channels = sourceIndices(asked.channels, origin.channels, static_cast<int>(storedChannels),
                                    found.channelCount(), "channel");
    const std::vector<int> times = timesInSource(origin, found);
    if (asked.times.empty() && std::ranges::count(times, -1) > 0) {
        throw Mismatch("the source no longer has the time points that it was made from");
    }
    origin.times = sourceIndices(asked.times, times, stored.timePoints, found.timePoints, "time point");
    origin.timeNumbering = found.timeNumbering;
    return {selectSeries(source, origin.channels, origin.times, origin.region), origin};
}

} // namespace apr
