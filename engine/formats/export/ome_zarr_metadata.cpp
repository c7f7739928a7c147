#include "engine/formats/export/ome_zarr_metadata.h"

#include "engine/base/text.h"
#include "engine/base/version.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace apr::ome_zarr {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Files = std::map<std::string, std::string>;

constexpr const char* creator = "APR Studio";
constexpr const char* sourceGroup = "source_metadata";

std::string textOf(const Json& json) {
    return json.dump(1, ' ', true, Json::error_handler_t::replace);
}

Json axesOf(const SourceDescription& image) {
    Json axes{{{"name", "t"}, {"type", "time"}}, {{"name", "c"}, {"type", "channel"}}};
    if (image.timeIntervalSeconds) {
        axes[0]["unit"] = "second";
    }
    for (int axis = 0; axis < 3; ++axis) {
        axes.push_back({{"name", std::string(1, "zyx"[axis])}, {"type", "space"}});
        if (image.voxelSizeUm[axis]) {
            axes.back()["unit"] = "micrometer";
        }
    }
    return axes;
}

/// An axis without a voxel size counts the voxels of the .apr file.
Json transformationsOf(const ChosenImage& level) {
    const SourceDescription& whole = level.file().description();
    std::vector<double> scale{level.description().timeIntervalSeconds.value_or(1), 1};
    std::vector<double> translation{0, 0};
    for (int axis = 0; axis < 3; ++axis) {
        const auto [firstCentre, step] = level.placement(axis);
        const std::optional<double> size = whole.voxelSizeUm[axis];
        scale.push_back(step * size.value_or(1));
        translation.push_back(size ? whole.stagePositionUm[axis].value_or(0) + firstCentre * *size
                                   : firstCentre);
    }
    return {{{"type", "scale"}, {"scale", scale}}, {{"type", "translation"}, {"translation", translation}}};
}

Json multiscaleOf(std::span<const ChosenImage> levels) {
    Json datasets;
    for (const ChosenImage& level : levels) {
        datasets.push_back({{"path", std::to_string(datasets.size())},
                            {"coordinateTransformations", transformationsOf(level)}});
    }
    const ChosenImage& image = levels.front();
    return {{"name", image.description().name},
            {"axes", axesOf(image.description())},
            {"datasets", datasets},
            {"type", image.request().mode == ReconstructionMode::Levels ? "max" : "mean"},
            {"metadata", {{"method", creator}, {"version", std::string(version())}}}};
}

Json displayOf(const SourceDescription& image, std::span<const ValueRange> ranges) {
    constexpr std::array<std::uint32_t, 4> usualColours{0x00FF00, 0xFF00FF, 0x00FFFF, 0xFFFF00};
    Json channels;
    for (int index = 0; index < image.channelCount(); ++index) {
        const ChannelDescription& channel = image.channels[index];
        const std::uint32_t colour = channel.colour.value_or(
            image.channelCount() == 1 ? 0xFFFFFF : usualColours[index % usualColours.size()]);
        const auto [least, most] =
            channel.displayRange.value_or(DisplayRange{ranges[index].least, ranges[index].most});
        const double start = least <= most ? least : 0;
        // Viewers refuse a window without width.
        const double end = least < most ? most : start + std::max(1.0, std::abs(start));
        const bool isFloat = image.type == VoxelType::Float32;
        const double largest = image.type == VoxelType::UInt8 ? UINT8_MAX : UINT16_MAX;
        channels.push_back({{"label", channel.name.empty() ? fmt::format("Channel {}", index) : channel.name},
                            {"color", fmt::format("{:06X}", colour)},
                            {"active", true},
                            {"window",
                             {{"start", start},
                              {"end", end},
                              {"min", isFloat ? start : std::min(0.0, start)},
                              {"max", isFloat ? end : std::max(largest, end)}}}});
    }
    return {{"channels", channels}, {"rdefs", {{"model", "color"}}}};
}

void addGroup(Files& files, OmeZarrVersion zarrVersion, const std::string& prefix, const Json& attributes) {
    if (zarrVersion == OmeZarrVersion::V04) {
        files[prefix + ".zgroup"] = textOf({{"zarr_format", 2}});
        files[prefix + ".zattrs"] = textOf(attributes);
    } else {
        files[prefix + "zarr.json"] =
            textOf({{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}});
    }
}

void addArray(Files& files, const std::string& prefix, const ChosenImage& level) {
    const SourceDescription& image = level.description();
    const Shape chunk = chunkShapeFor(image.shape);
    const Json chunkShape{1, 1, chunk.z, chunk.y, chunk.x};
    const bool compressed = !level.request().uncompressed;
    Json blosc{{"cname", codec}, {"clevel", codecLevel}, {"blocksize", 0}};
    Json array{
        {"shape", {image.timePoints, image.channelCount(), image.shape.z, image.shape.y, image.shape.x}},
        {"fill_value", 0}};
    if (level.request().zarrVersion == OmeZarrVersion::V04) {
        blosc.update({{"id", "blosc"}, {"shuffle", 1}});
        array.update({{"zarr_format", 2},
                      {"chunks", chunkShape},
                      {"dtype", std::array{"|u1", "<u2", "<f4"}.at(static_cast<int>(image.type))},
                      {"compressor", compressed ? blosc : Json()},
                      {"filters", nullptr},
                      {"order", "C"},
                      {"dimension_separator", "/"}});
        files[prefix + ".zarray"] = textOf(array);
        return;
    }
    const auto named = [](const char* name, const Json& configuration) {
        return Json{{"name", name}, {"configuration", configuration}};
    };
    Json codecs = Json::array({named("bytes", {{"endian", "little"}})});
    if (compressed) {
        blosc.update({{"shuffle", "shuffle"}, {"typesize", bytesPerVoxel(image.type)}});
        codecs.push_back(named("blosc", blosc));
    }
    array.update({{"zarr_format", 3},
                  {"node_type", "array"},
                  {"data_type", std::string(voxelTypeName(image.type))},
                  {"chunk_grid", named("regular", {{"chunk_shape", chunkShape}})},
                  {"chunk_key_encoding", named("default", {{"separator", "/"}})},
                  {"codecs", codecs},
                  {"dimension_names", {"t", "c", "z", "y", "x"}}});
    files[prefix + "zarr.json"] = textOf(array);
}

bool namesUsAsCreator(const fs::path& file, const char* multiscales) {
    std::ifstream stream(file);
    const Json json = Json::parse(stream, nullptr, false);
    const Json::json_pointer method(multiscales + std::string("/0/metadata/method"));
    return json.contains(method) && json[method] == creator;
}

} // namespace

Shape chunkShapeFor(Shape shape) {
    const int side = shape.z < 4 ? 1024 : 256;
    return {std::min(shape.z, 16), std::min(shape.y, side), std::min(shape.x, side)};
}

std::string chunkName(OmeZarrVersion version, std::size_t level, int time, int channel, Shape chunk) {
    return fmt::format("{}/{}{}/{}/{}/{}/{}", level, version == OmeZarrVersion::V04 ? "" : "c/", time,
                       channel, chunk.z, chunk.y, chunk.x);
}

Files metadataFiles(std::span<const ChosenImage> levels, std::span<const ValueRange> ranges) {
    const SourceDescription& image = levels.front().description();
    const OmeZarrVersion zarrVersion = levels.front().request().zarrVersion;
    Json ome{{"multiscales", Json::array({multiscaleOf(levels)})}, {"omero", displayOf(image, ranges)}};
    if (zarrVersion == OmeZarrVersion::V04) {
        ome["multiscales"][0]["version"] = ome["omero"]["version"] = "0.4";
    } else {
        ome["version"] = "0.5";
        ome = {{"ome", ome}};
    }
    Files files;
    addGroup(files, zarrVersion, "", ome);
    for (std::size_t level = 0; level < levels.size(); ++level) {
        addArray(files, fmt::format("{}/", level), levels[level]);
    }
    // In a group of its own, since it may be long and viewers read all of the image's attributes.
    Json texts;
    for (const auto& [name, text] : image.metadata) {
        texts[name] = text;
    }
    if (!texts.empty()) {
        addGroup(files, zarrVersion, sourceGroup + std::string("/"), texts);
    }
    return files;
}

bool isOwnExport(const fs::path& folder) {
    const auto isOwn = [](const fs::path& entry) {
        const std::string name = entry.filename().string();
        return toNumber<unsigned>(name) || name == sourceGroup || name == ".zgroup" || name == ".zattrs" ||
               name == "zarr.json" || name == ".DS_Store";
    };
    std::error_code error;
    const fs::directory_iterator entries(folder, error);
    return !error && std::all_of(begin(entries), end(entries), isOwn) &&
           (namesUsAsCreator(folder / ".zattrs", "/multiscales") ||
            namesUsAsCreator(folder / "zarr.json", "/attributes/ome/multiscales"));
}

} // namespace apr::ome_zarr
