#include "engine/formats/readers/meso_spim_raw.h"

#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/array/packed_array.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"

#include <fmt/format.h>

#include <cmath>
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

/// mesoSPIM turns each frame by 90°, and its versions differ in whether x_pixels is the width before or
/// after. With the right width, each voxel is like the one below it. Empty if the middle of the file does not
/// tell.
std::optional<std::int64_t> widthOfRows(const InputFile& file, std::int64_t one, std::int64_t other) {
    constexpr std::uint64_t sampleBytes = 8 << 20;
    constexpr double leastStandardErrors = 6;
    const std::uint64_t bytes = std::min(sampleBytes, file.size());
    const std::string sample = file.text((file.size() - bytes) / 4 * 2, bytes);
    const auto at = [&](std::int64_t index) {
        return static_cast<double>(numberAt<std::uint16_t>(sample, 2 * index));
    };
    double sum = 0;
    double squares = 0;
    for (std::int64_t i = 0; i + std::max(one, other) < std::ssize(sample) / 2; ++i) {
        const double excess = std::abs(at(i + one) - at(i)) - std::abs(at(i + other) - at(i));
        sum += excess;
        squares += excess * excess;
    }
    return std::abs(sum) > leastStandardErrors * std::sqrt(squares) ? std::optional(sum < 0 ? one : other)
                                                                    : std::nullopt;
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
    Index shape{length("z_planes"), length("y_pixels"), length("x_pixels")};
    StoredImage image;
    SourceDescription& description = image.description;
    const InputFile file(request.path);
    const auto planeBytes = static_cast<std::uint64_t>(shape[1] * shape[2] * elementType.bytes);
    if (std::cmp_greater(divideUp(file.size(), planeBytes), shape[0])) {
        fail("it is larger than the {} voxels that {} gives", lengthsText(shape), side.filename().string());
    }
    if (const auto width = shape[1] == shape[2] ? shape[2] : widthOfRows(file, shape[2], shape[1]); !width) {
        description.notes.emplace_back("Its voxels do not show whether the frames were turned, so x_pixels "
                                       "is taken as the width. Look at a plane.");
    } else if (*width != shape[2]) {
        std::swap(shape[1], shape[2]);
    }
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
    const std::optional<double> pixelUm = toVoxelSize(keys.number("Pixelsize in um"), "um");
    description.voxelSizeUm = {toVoxelSize(keys.number("z_stepsize"), "um"), pixelUm, pixelUm};
    description.stagePositionUm = {keys.number("z_start"), keys.number("y_pos"), keys.number("x_pos")};
    description.channels = {{std::string(keys.text("Laser")), {}}};
    description.metadata.push_back({"mesospim_metadata", text});
    return image;
}

} // namespace apr::readers
