#include "engine/formats/readers/meso_spim_raw.h"

#include "engine/formats/readers/array/packed_array.h"
#include "engine/formats/readers/array/row_length.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>
#include <utility>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

constexpr ElementType elementType{ElementType::Kind::Unsigned, 2, std::endian::little};

fs::path sideFileOf(const fs::path& file) {
    return file.string() + "_meta.txt";
}

class RawArray final : public StoredArray {
public:
    RawArray(const fs::path& path, const Index& shape) : m_file(path), m_packed(shape, elementType) {}

    void read(const Region& region) const override { m_packed.read(m_file, 0, region); }
    [[nodiscard]] Index chunkShape() const override { return {1, 1, 1}; }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override { return 0; }

private:
    InputFile m_file;
    PackedArray m_packed;
};

/// Some megabytes from places all over the file, since a specimen may fill only a part of it.
std::string sampleOf(const InputFile& file) {
    constexpr std::uint64_t pieceBytes = 512 << 10;
    constexpr std::uint64_t mostPieces = 16;
    const std::uint64_t step = std::max(pieceBytes, file.size() / mostPieces / 2 * 2);
    std::string sample;
    for (std::uint64_t at = step / 4 * 2 - pieceBytes / 2; at < file.size(); at += step) {
        sample += file.text(at, std::min(pieceBytes, file.size() - at));
    }
    return sample;
}

/// The side file gives the size of the camera, before mesoSPIM bins the frames and turns them by 90°. So the
/// voxels choose among the shapes that it allows, unless the user does. `isTurned` decides if they are only
/// noise.
Index shapeOfFrames(const OpenRequest& request, const InputFile& file, const Index& stated, bool isTurned,
                    std::vector<Message>& notes) {
    std::map<std::int64_t, Index> byRowBytes;
    for (const std::int64_t binning : {1, 2, 4}) {
        const Index shape{stated[0], stated[1] / binning, stated[2] / binning};
        if (binning == 1 || std::cmp_equal(product(shape), file.size() / elementType.bytes)) {
            byRowBytes[shape[1] * elementType.bytes] = {shape[0], shape[2], shape[1]};
            byRowBytes[shape[2] * elementType.bytes] = shape;
        }
    }
    const auto candidates = std::views::keys(byRowBytes);
    const std::optional<std::int64_t> width = widthIn(request.options.axes);
    const auto rowBytes =
        width ? *width * elementType.bytes
        : byRowBytes.size() == 1
            ? candidates.front()
            : findRowBytes(sampleOf(file), {candidates.begin(), candidates.end()}, elementType.bytes);
    if (rowBytes && byRowBytes.contains(*rowBytes)) {
        return byRowBytes[*rowBytes];
    }
    if (rowBytes || byRowBytes.size() > (stated[1] == stated[2] ? 1 : 2)) {
        const auto widths =
            candidates | std::views::transform([](auto bytes) { return bytes / elementType.bytes; });
        fail("its width is one of {}: give it after the axes, as in ZYX{}",
             fmt::to_string(fmt::join(widths, ", ")), widths.front());
    }
    const Index shape = byRowBytes[stated[isTurned ? 1 : 2] * elementType.bytes];
    notes.emplace_back(fmt::format("Its voxels do not show whether the frames were turned, so {} is taken as "
                                   "the width. If a plane looks "
                                   "wrong, give the axes as ZYX{}.",
                                   isTurned ? "y_pixels" : "x_pixels", shape[1]));
    return shape;
}

} // namespace

bool hasMesoSpimSideFile(const fs::path& file) {
    std::error_code unreadable;
    return fs::is_regular_file(sideFileOf(file), unreadable);
}

StoredImage openMesoSpimRaw(const OpenRequest& request) {
    std::ignore = request.series(1);
    const fs::path side = sideFileOf(request.path);
    if (!hasMesoSpimSideFile(request.path)) {
        fail("a .raw file does not state its size, and mesoSPIM's {} is not beside it",
             side.filename().string());
    }
    const std::string text = InputFile(side).wholeText();
    // Its lines are "[key] value".
    std::string assignments = text;
    std::erase(assignments, '[');
    std::ranges::replace(assignments, ']', '=');
    const KeyValues keys(assignments);
    const auto length = [&](std::string_view key) {
        const double value = keys.number(key).value_or(0);
        if (value < 1 || value > limits::axisLength) {
            fail("{} gives no usable {}", side.filename().string(), key);
        }
        return static_cast<std::int64_t>(value);
    };
    const Index stated{length("z_planes"), length("y_pixels"), length("x_pixels")};
    StoredImage image;
    SourceDescription& description = image.description;
    const InputFile file(request.path);
    if (std::cmp_greater(divideUp<std::uint64_t>(file.size(), elementType.bytes), product(stated))) {
        fail("it is larger than the {} voxels that {} gives", lengthsText(stated), side.filename().string());
    }
    // A side file without the camera's type was not written by mesoSPIM, and means what it says.
    const Index shape =
        shapeOfFrames(request, file, stated, !keys.text("camera_type").empty(), description.notes);
    const auto planeBytes = static_cast<std::uint64_t>(shape[1] * shape[2] * elementType.bytes);
    image.axes = makeAxes("ZYX", shape);
    requireSupportedSize(image.axes);
    image.type = elementType;
    image.array = std::make_shared<RawArray>(request.path, shape);
    image.shortfall = {1, std::vector(file.size() / planeBytes, true), 1, "the file is truncated"};
    image.shortfall.readable.resize(shape[0], false);
    description.format = "mesoSPIM raw";
    description.axesOrigin = description.voxelSizeOrigin = "mesoSPIM side file";
    description.typeOrigin = "mesoSPIM's convention";
    description.files = {request.path, side};
    // The side file does not say whether this allows for binning.
    const std::optional<double> pixelUm =
        product(shape) == product(stated) ? toVoxelSize(keys.number("Pixelsize in um"), "um") : std::nullopt;
    description.voxelSizeUm = {toVoxelSize(keys.number("z_stepsize"), "um"), pixelUm, pixelUm};
    description.stagePositionUm = {keys.number("z_start"), keys.number("y_pos"), keys.number("x_pos")};
    description.channels = {{std::string(keys.text("Laser")), {}}};
    description.metadata.push_back({"mesospim_metadata", text});
    return image;
}

} // namespace apr::readers
