#include "engine/formats/readers/array/stored_image.h"

#include "engine/formats/readers/array/array_volume.h"
#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/array/element_type.h"
#include "engine/formats/readers/array/narrowing_tally.h"
#include "engine/formats/readers/folder/own_numbers.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

namespace apr::readers {
namespace {

class ArraySource final : public ImageSource {
public:
    explicit ArraySource(MappedArray image) : m_image(std::make_shared<MappedArray>(std::move(image))) {}

    [[nodiscard]] const SourceDescription& description() const override { return m_image->description; }

    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time) const override {
        requireIndex("channel", channel, description().channelCount());
        requireIndex("time point", time, description().timePoints);
        return makeVolume(m_image, channel, time, narrowing(channel, time));
    }

    /// Null unless the voxels are float32.
    [[nodiscard]] std::shared_ptr<NarrowingTally> narrowing(int channel, int time) const {
        if (description().type != VoxelType::Float32) {
            return nullptr;
        }
        const std::scoped_lock lock(m_mutex);
        return m_narrowing.try_emplace({channel, time}, std::make_shared<NarrowingTally>()).first->second;
    }

    [[nodiscard]] std::size_t decodedChunkBytes() const override {
        return m_image->array->decodedChunkBytes();
    }

    void expectReads(ReadPattern pattern, std::size_t cacheBytes) const override {
        m_image->cache->expect(pattern, cacheBytes);
    }

private:
    void requireIndex(std::string_view what, int index, int count) const {
        if (index < 0 || index >= count) {
            throw SettingsError(
                description().path,
                fmt::format("it has no {} {}: it holds {}, counted from 0", what, index, count));
        }
    }

    std::shared_ptr<const MappedArray> m_image;
    mutable std::mutex m_mutex;
    mutable std::map<std::pair<int, int>, std::shared_ptr<NarrowingTally>> m_narrowing;
};

constexpr const char* setByUser = "set by the user";

/// The largest box from the origin that is all readable. It is cut along one axis only, if possible.
Index readableBox(const Index& shape, const std::vector<bool>& readable) {
    Index box = shape;
    for (std::size_t fixed = 0; fixed < shape.size(); box[fixed++] = 1) {
        Index firstMissing = box;
        for (std::int64_t entry = 0, count = product(box); entry < count; ++entry) {
            std::int64_t rest = entry;
            for (std::size_t axis = shape.size(); !readable[entry] && axis-- > 0; rest /= shape[axis]) {
                firstMissing[axis] = std::min(firstMissing[axis], rest % shape[axis]);
            }
        }
        std::size_t best = fixed;
        for (std::size_t axis = fixed; axis < shape.size(); ++axis) {
            if (box[axis] > 1 && firstMissing[axis] * box[best] > firstMissing[best] * box[axis]) {
                best = axis;
            }
        }
        if (firstMissing[best] > 0) {
            box[best] = firstMissing[best];
            break;
        }
    }
    return box;
}

void keepReadablePart(StoredImage& image, const OpenRequest& request) {
    const Shortfall& shortfall = image.shortfall;
    const auto readable = std::count(shortfall.readable.begin(), shortfall.readable.end(), true);
    if (readable == std::ssize(shortfall.readable)) {
        return;
    }
    const std::string summary =
        fmt::format("{} of {} planes are readable ({})", readable * shortfall.planesEach,
                    shortfall.readable.size() * shortfall.planesEach, plainText(shortfall.cause));
    if (!shortfall.readable.front()) {
        throw ReadFailure(summary + (readable > 0 ? ", and the first is not among them" : ""),
                          shortfall.mayBeSparse ? Remedy::AcceptSparse : Remedy::None);
    }
    Index shape = lengthsOf(image.axes);
    shape.resize(shortfall.rank);
    const Index box = readableBox(shape, shortfall.readable);
    const std::int64_t kept = product(box) * shortfall.planesEach;
    if (!request.options.acceptPartial) {
        throw ReadFailure(fmt::format("it is incomplete: {}, and {} form a whole image", summary, kept),
                          shortfall.mayBeSparse ? Remedy::AcceptSparse : Remedy::AcceptPartial);
    }
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
        image.axes[axis].length = box[axis];
    }
    image.description.notes.push_back(
        fmt::format("{}; the {} that form a whole image are used.", summary, kept));
}

AxisMap mapAxes(StoredImage& image, const OpenRequest& request) {
    if (!request.options.axes.empty()) {
        image.description.axesOrigin = setByUser;
    } else if (!image.axesDoubt.empty()) {
        throw ReadFailure(image.axesDoubt, Remedy::SetAxes);
    } else if (image.description.axesOrigin.starts_with("assumed") &&
               lettersOf(image.axes).find_first_of("TC") != std::string::npos) {
        image.description.notes.emplace_back(
            fmt::format("Its axes are not all named and were taken as {}, which may be wrong.",
                        lettersOf(image.axes)),
            Remedy::SetAxes);
    }
    try {
        return {image.axes, request.options.axes};
    } catch (const SettingsError& error) {
        throw SettingsError(request.path, error.what(), Remedy::SetAxes);
    }
}

void describeShape(SourceDescription& description, const Axes& axes) {
    requireSupportedSize(axes);
    const auto length = [&](char letter) { return static_cast<int>(lengthAlong(axes, letter)); };
    description.shape = {length('Z'), length('Y'), length('X')};
    description.timePoints = length('T');
    description.channels.resize(length('C'));
    description.axes = lettersOf(axes);
}

void describeType(SourceDescription& description, ElementType type) {
    description.sourceType = type.name();
    description.type = type.voxelType();
    if (NarrowingTally::isNeededFor(type)) {
        description.notes.push_back(fmt::format(
            "Its {} values are stored as float32, which keeps 7 significant digits.", type.name()));
    }
}

void makeTextPlain(SourceDescription& description) {
    for (ChannelDescription& channel : description.channels) {
        channel.name = plainText(channel.name);
    }
    for (SeriesDescription& series : description.series) {
        series = {plainText(series.name), plainText(series.summary)};
    }
    for (Message& note : description.notes) {
        note.cause = plainText(note.cause);
    }
    std::ranges::transform(description.leftOut, description.leftOut.begin(), plainText);
    std::erase_if(description.metadata, [](const MetadataText& entry) { return entry.text.empty(); });
}

} // namespace

void StoredImage::nameAxes(const std::string& letters, const Index& shape, std::string origin) {
    std::string used = completeLetters(letters, shape.size());
    if (used.empty()) {
        const bool rgb =
            shape.size() == 3 && shape[2] == 3 && std::min(shape[0], shape[1]) >= 64 && type.bytes == 1;
        used = rgb ? "YXC" : guessLetters(shape);
    }
    description.axesOrigin = used == letters ? std::move(origin) : "assumed from the shape";
    axes = makeAxes(used, shape);
}

int OpenRequest::series(std::size_t count, std::size_t byDefault) const {
    if (count == 0 || count > limits::series) {
        fail("it holds {} images, and from 1 to {} are supported", count, limits::series);
    }
    const int chosen = options.series.value_or(static_cast<int>(byDefault));
    if (chosen < 0 || chosen >= static_cast<int>(count)) {
        throw SettingsError(path,
                            fmt::format("it has no series {}: it holds {}, counted from 0", chosen, count));
    }
    return chosen;
}

Message unknownVersionNote(std::string_view format, std::string_view version) {
    return fmt::format(
        "It is {} of version {}, which this program does not know. Check its size, axes and voxel size.",
        format, version);
}

void requireSupportedSize(const Axes& axes) {
    const Index lengths = lengthsOf(axes);
    if (product(lengths) == 0) {
        fail("its image is empty ({})", lengthsText(lengths));
    }
    const Index volume{lengthAlong(axes, 'Z'), lengthAlong(axes, 'Y'), lengthAlong(axes, 'X')};
    if (std::max(std::ranges::max(volume), lengthAlong(axes, 'T')) > limits::axisLength ||
        lengthAlong(axes, 'C') > limits::channels || product(volume) > limits::volumeVoxels ||
        product(lengths) > limits::imageVoxels) {
        fail("it claims a size of {} ({}), which is past the limits", lengthsText(lengths), lettersOf(axes));
    }
}

void applyVoxelSize(SourceDescription& description, const LengthsUm& wanted) {
    bool fromFile = false;
    for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
        if (wanted[axis] && (!std::isfinite(*wanted[axis]) || *wanted[axis] <= 0)) {
            throw SettingsError(fmt::format("The voxel size must be positive, not {}.", *wanted[axis]));
        }
        fromFile = fromFile || (!wanted[axis] && description.voxelSizeUm[axis]);
        description.voxelSizeUm[axis] = wanted[axis] ? wanted[axis] : description.voxelSizeUm[axis];
    }
    std::string& origin = description.voxelSizeOrigin;
    if (wanted != LengthsUm{}) {
        origin = fromFile ? origin + ", and " + setByUser : setByUser;
    } else if (!fromFile) {
        origin.clear();
    }
}

std::shared_ptr<const ImageSource> makeSource(StoredImage image, const OpenRequest& request) {
    SourceDescription& description = image.description;
    description.path = request.path;
    description.name = sourceName(request.path);
    keepReadablePart(image, request);
    AxisMap map = mapAxes(image, request);
    if (lengthAlong(map.axes(), 'C') != lengthAlong(image.axes, 'C')) {
        description.channels.clear();
    }
    describeShape(description, map.axes());
    describeType(description, image.type);
    applyVoxelSize(description, request.options.voxelSizeUm);
    if (description.series.size() > 1 && !request.options.series &&
        sourceLocation(request.path) == request.path) {
        const std::string& name = description.series[description.seriesIndex].name;
        description.notes.emplace_back(fmt::format("It holds {} images, and only series {}{} is used.",
                                                   description.series.size(), description.seriesIndex,
                                                   name.empty() ? "" : " (" + name + ")"),
                                       Remedy::ChooseSeries);
    }
    std::set<std::filesystem::path::string_type> listed;
    std::erase_if(description.files, [&](const auto& file) { return !listed.insert(file.native()).second; });
    makeTextPlain(description);
    if (description.format.starts_with("Folder") ||
        (description.files.size() == 1 &&
         description.files.front().parent_path() / "" == request.path / "")) {
        findOwnNumbers(description);
    }
    return std::make_shared<ArraySource>(
        MappedArray{std::move(description), std::move(image.array), std::move(map), request.cache});
}

} // namespace apr::readers

apr::Narrowing apr::narrowingOf(const ImageSource& source, int channel, int time) {
    const auto* stored = dynamic_cast<const readers::ArraySource*>(&source);
    const auto tally = stored != nullptr ? stored->narrowing(channel, time) : nullptr;
    return tally ? tally->total() : Narrowing();
}
