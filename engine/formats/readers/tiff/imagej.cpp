#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/tiff/conventions.h"

#include <fmt/format.h>

namespace apr::readers {
namespace {

std::string fromUtf16(std::string_view bytes, std::endian order) {
    std::u16string text(bytes.size() / 2, u' ');
    for (std::size_t i = 0; i < text.size(); ++i) {
        text[i] = numberAt<char16_t>(bytes, 2 * i, order);
    }
    // Java's strings may hold half of a surrogate pair, which cannot be converted.
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] >> 10 == 0x36 && text[i + 1] >> 10 == 0x37) {
            ++i;
        } else if (text[i] >> 11 == 0x1B) {
            text[i] = u'\uFFFD';
        }
    }
    const std::u8string converted = std::filesystem::path(text).u8string();
    return {converted.begin(), converted.end()};
}

/// A pair of doubles for each channel.
void readRanges(std::string_view block, std::endian order, std::vector<ChannelDescription>& channels) {
    constexpr std::size_t pairBytes = 2 * sizeof(double);
    const std::size_t count = std::min<std::size_t>(block.size() / pairBytes, limits::channels);
    channels.resize(std::max(channels.size(), count));
    for (std::size_t i = 0; i < count; ++i) {
        channels[i].displayRange =
            tellingRange(numberAt<double>(block, pairBytes * i, order),
                         numberAt<double>(block, pairBytes * i + sizeof(double), order));
    }
}

/// The private tag is a header of (kind, count) pairs, then the blocks whose sizes another tag lists.
void readPrivateTag(const TiffDirectory& directory, SourceDescription& description) {
    constexpr std::uint32_t infoKind = 0x696E666F;
    constexpr std::uint32_t labelKind = 0x6C61626C;
    constexpr std::uint32_t lutKind = 0x6C757473;
    constexpr std::uint32_t rangesKind = 0x72616E67;
    constexpr std::size_t lutBytes = 768;
    const TiffDirectory::Entry* counts = directory.find(tags::imageJByteCounts);
    const std::string data = directory.bytes(tags::imageJMetadata);
    if (counts == nullptr || data.empty()) {
        return;
    }
    const std::endian order = directory.stream().order;
    const auto sizes =
        directory.integers(tags::imageJByteCounts, 0, std::min<std::uint64_t>(counts->count, data.size()));
    const std::string_view header = std::string_view(data).substr(0, sizes.front());
    std::string_view rest = std::string_view(data).substr(header.size());
    std::string info;
    std::string labels;
    std::string_view ranges;
    description.channels.clear();
    auto size = sizes.begin() + 1;
    for (std::size_t at = 4; at + 8 <= header.size(); at += 8) {
        const auto kind = numberAt<std::uint32_t>(header, at, order);
        for (auto left = numberAt<std::uint32_t>(header, at + 4, order); left > 0 && size != sizes.end();
             --left) {
            const std::string_view block = rest.substr(0, *size++);
            rest.remove_prefix(block.size());
            if (kind == infoKind) {
                info += fromUtf16(block, order);
            } else if (kind == labelKind) {
                labels += fromUtf16(block, order) + '\n';
            } else if (kind == rangesKind) {
                ranges = block;
            } else if (kind == lutKind && block.size() == lutBytes) {
                const auto top = [&](int colour) -> std::uint32_t {
                    return numberAt<std::uint8_t>(block, 256 * colour + 255);
                };
                description.channels.push_back({"", top(0) << 16 | top(1) << 8 | top(2)});
            }
        }
    }
    readRanges(ranges, order, description.channels);
    description.metadata.push_back({"imagej_info", std::move(info)});
    description.metadata.push_back({"imagej_labels", std::move(labels)});
}

void readCalibration(const OpenedTiff& tiff, const KeyValues& keys, SourceDescription& description) {
    const auto unit = [&](std::string_view key) {
        return keys.text(key).empty() ? keys.text("unit") : keys.text(key);
    };
    description.voxelSizeUm = tiff.sizeFromResolution(unit("yunit"), unit("xunit"));
    const bool onlyPrintSize = !description.voxelSizeUm[2] && unit("zunit") == "inch";
    description.voxelSizeUm[0] =
        onlyPrintSize ? std::nullopt : toVoxelSize(keys.number("spacing"), unit("zunit"));
    description.voxelSizeOrigin = "ImageJ description and TIFF resolution tags";
    description.timeIntervalSeconds =
        toSeconds(keys.number("finterval"), keys.text("tunit").empty() ? "s" : keys.text("tunit"));
}

Axes axesOf(const KeyValues& keys) {
    std::string order = upperCase(keys.text("order"));
    std::ranges::reverse(order);
    Axes axes;
    constexpr std::string_view usual = "TZC";
    for (const char letter : std::ranges::is_permutation(order, usual) ? order : usual) {
        axes.push_back({letter, keys.count(letter == 'T'   ? "frames"
                                           : letter == 'Z' ? "slices"
                                                           : "channels")});
    }
    return axes;
}

/// ImageJ stores signed 16-bit images as unsigned ones that are 32768 higher, with a calibration that undoes
/// it.
void noteValueCalibration(const KeyValues& keys, SourceDescription& description) {
    if (!keys.text("cf").empty()) {
        description.notes.push_back(fmt::format(
            "ImageJ shows its values through a calibration (c0={}, c1={}); they are kept as stored.",
            keys.text("c0"), keys.text("c1")));
    }
}

} // namespace

std::optional<TiffPlan> planImageJ(const OpenedTiff& tiff) {
    if (!tiff.description.starts_with("ImageJ=") && !tiff.description.starts_with("SCIFIO=")) {
        return std::nullopt;
    }
    const KeyValues keys(tiff.description);
    Axes axes = axesOf(keys);
    const std::int64_t images = keys.count("images", 0);
    const std::int64_t samples = PageFormat(tiff.directory).samples;
    const auto count = [&] { return product(lengthsOf(axes)); };
    if (samples > 1 && lengthAlong(axes, 'C') == samples && count() > std::ssize(tiff.file->pages()) &&
        count() / samples == std::ssize(tiff.file->pages())) {
        // Bio-Formats counts the colours of RGB pages as channels.
        std::ranges::find(axes, 'C', &Axis::letter)->length = 1;
    } else if (count() == 1 && images > 1) {
        std::ranges::find(axes, 'Z', &Axis::letter)->length = images;
    }
    tiff.file->addUnlistedPages(std::max(images, count()));
    const std::vector<std::uint32_t> pages = tiff.file->imagePages();
    TiffPlan plan = tiff.startPlan("ImageJ TIFF", "ImageJ description", "imagej_description");
    if (count() < std::ssize(pages)) {
        const bool onlyZ = lengthAlong(axes, 'Z') == count();
        plan =
            planPlainTiff(tiff, onlyZ ? ""
                                      : fmt::format("its ImageJ description accounts for {} of its {} pages",
                                                    count(), pages.size()));
    } else {
        plan.setAxes(axes, pages);
    }
    readCalibration(tiff, keys, plan.description);
    noteValueCalibration(keys, plan.description);
    try {
        readPrivateTag(tiff.directory, plan.description);
    } catch (const ReadFailure& failure) {
        plan.description.notes.push_back(
            fmt::format("ImageJ's labels and overlays cannot be kept: {}.", failure.what()));
    }
    // With several channels, these keys tell only of the one that was in view.
    if (keys.count("channels") == 1 && samples == 1) {
        plan.description.channels.resize(1);
        plan.description.channels[0].displayRange = tellingRange(keys.number("min"), keys.number("max"));
    }
    return plan;
}

} // namespace apr::readers
