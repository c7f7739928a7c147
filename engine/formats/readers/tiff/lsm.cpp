#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/tiff/conventions.h"

#include <fmt/format.h>

namespace apr::readers {
namespace {

/// Byte offsets in the CZ_LSMINFO record.
namespace field {
constexpr std::size_t sizeZ = 16;
constexpr std::size_t sizeT = 24;
constexpr std::size_t voxelSizeX = 40;
constexpr std::size_t voxelSizeY = 48;
constexpr std::size_t voxelSizeZ = 56;
constexpr std::size_t scanType = 88;
constexpr std::size_t channelColours = 108;
constexpr std::size_t timeInterval = 112;
constexpr std::size_t positions = 264;
constexpr std::size_t tiles = 268;
constexpr std::size_t tilePositions = 336;
constexpr std::size_t stagePositions = 376;
} // namespace field

/// The record has grown with the versions; what an older one lacks reads as 0.
std::string infoRecord(const TiffDirectory& directory) {
    constexpr std::size_t longest = 512;
    std::string record = directory.bytes(tags::lsmInfo);
    record.resize(std::min<std::size_t>(record.size(), numberAt<std::uint32_t>(record, 4)));
    record.resize(longest);
    return record;
}

std::vector<ChannelDescription> readChannels(const InputFile& file, std::uint32_t offset) {
    if (offset == 0 || !file.holds(offset, 24)) {
        return {};
    }
    const std::string block = file.text(offset, numberAt<std::uint32_t>(file.text(offset, 4), 0));
    const auto word = [&](std::size_t at) { return numberAt<std::uint32_t>(block, at); };
    std::vector<ChannelDescription> channels(std::min<std::int64_t>(word(4), limits::channels));
    std::size_t nameAt = word(16);
    for (std::size_t i = 0; i < channels.size(); ++i) {
        channels[i].colour = numberAt<std::uint32_t>(block, word(12) + 4 * i, std::endian::big) >> 8;
        if (i < word(8) && nameAt + 4 <= block.size()) {
            const std::string name = block.substr(nameAt + 4, std::min(word(nameAt), 256U));
            channels[i].name = name.substr(0, name.find('\0'));
            nameAt += 4 + std::size_t{word(nameAt)};
        }
    }
    return channels;
}

/// From a list of (x, y, z) in metres.
LengthsUm readPosition(const InputFile& file, std::uint32_t offset, std::int64_t index) {
    if (offset == 0 || !file.holds(offset, 4 + 24 * (index + 1)) ||
        index >= numberAt<std::uint32_t>(file.text(offset, 4), 0)) {
        return {};
    }
    const std::string entry = file.text(std::uint64_t{offset} + 4 + 24 * index, 24);
    const auto at = [&](std::size_t axis) { return toMicrometres(numberAt<double>(entry, 8 * axis), "m"); };
    return {at(2), at(1), at(0)};
}

/// The directories list one position after the other, whereas the data was written one time point after the
/// other.
std::vector<std::uint32_t> inOrderOfWriting(const std::vector<std::uint32_t>& pages, const Index& shape) {
    if (product(shape) != std::ssize(pages)) {
        return pages;
    }
    std::vector<std::uint32_t> ordered(pages.size());
    for (std::int64_t i = 0; i < std::ssize(pages); ++i) {
        const Index at = unravel(i, {shape[1], shape[0], shape[2]});
        ordered[i] = pages[ravel({at[1], at[0], at[2]}, shape)];
    }
    return ordered;
}

} // namespace

std::optional<TiffPlan> planLsm(const OpenedTiff& tiff) {
    if (!tiff.file->isLsm()) {
        return std::nullopt;
    }
    const std::string info = infoRecord(tiff.directory);
    const auto word = [&](std::size_t at) { return numberAt<std::uint32_t>(info, at); };
    const auto count = [&](std::size_t at) { return std::max<std::int64_t>(1, word(at)); };
    const auto size = [&](std::size_t at) { return toVoxelSize(numberAt<double>(info, at), "m"); };
    TiffPlan plan = tiff.startPlan("Zeiss LSM", "LSM record");
    SourceDescription& description = plan.description;

    // In line scans and x-z scans, the rows of a page run along time or z.
    constexpr std::string_view rowsByScanType = "YZTYZTYYZZT";
    const auto scanType = numberAt<std::uint16_t>(info, field::scanType);
    const char rows = scanType < rowsByScanType.size() ? rowsByScanType[scanType] : 'Y';
    plan.pageLetters[PageFormat::Rows] = rows;
    const std::int64_t series = product(std::array{count(field::positions), count(field::tiles)});
    const Index shape{series, rows == 'T' ? 1 : count(field::sizeT), rows == 'Z' ? 1 : count(field::sizeZ)};
    description.seriesIndex = tiff.request.series(series);
    description.series.resize(series);
    plan.setAxes(makeAxes("TZ", {shape[1], shape[2]}));
    const std::vector<std::uint32_t> pages = tiff.file->imagePages();
    if (product(shape) < std::ssize(pages)) {
        return planPlainTiff(tiff, fmt::format("its LSM record accounts for {} of its {} pages",
                                               product(shape), pages.size()));
    }
    tiff.file->unwrapOffsets(inOrderOfWriting(pages, shape));
    plan.setAxes(plan.axes, std::span(pages).subspan(
                                std::min(pages.size(), description.seriesIndex * plan.planes.size())));

    const InputFile& file = tiff.stream->file;
    description.voxelSizeUm = {size(field::voxelSizeZ), size(field::voxelSizeY), size(field::voxelSizeX)};
    description.timeIntervalSeconds = toSeconds(numberAt<double>(info, field::timeInterval), "s");
    description.channels = readChannels(file, word(field::channelColours));
    description.stagePositionUm =
        readPosition(file, word(count(field::tiles) > 1 ? field::tilePositions : field::stagePositions),
                     description.seriesIndex);
    return plan;
}

} // namespace apr::readers
