#include "engine/formats/readers/description_text.h"

#include <fmt/format.h>

namespace apr {
namespace {

std::string lengthsText(const LengthsUm& lengths) {
    const auto one = [&](std::size_t axis) {
        return lengths[axis] ? fmt::format("{:.7g} µm", *lengths[axis]) : "unknown";
    };
    return lengths == LengthsUm{} ? "unknown" : fmt::format("z {}, y {}, x {}", one(0), one(1), one(2));
}

std::string joined(const std::string& first, const char* between, const std::string& second) {
    return first + (first.empty() || second.empty() ? "" : between) + second;
}

} // namespace

std::vector<std::pair<std::string, std::string>> describe(const SourceDescription& description) {
    std::vector<std::pair<std::string, std::string>> lines;
    const auto add = [&](std::string label, const std::string& value, const std::string& origin = {}) {
        lines.emplace_back(std::move(label), origin.empty() ? value : fmt::format("{}  ({})", value, origin));
    };
    const Shape shape = description.shape;
    const std::string_view stored = voxelTypeName(description.type);
    add("File", description.path.string(),
        description.files.size() > 1 ? fmt::format("{} files", description.files.size()) : "");
    add("Format", description.format);
    add("Size", fmt::format("T {} × C {} × Z {} × Y {} × X {}", description.timePoints,
                            description.channelCount(), shape.z, shape.y, shape.x));
    add("Axes", description.axes, description.axesOrigin);
    add("Type",
        description.sourceType +
            (description.sourceType == stored ? "" : fmt::format(", converted as {}", stored)),
        description.typeOrigin);
    add("Voxel size", lengthsText(description.voxelSizeUm), description.voxelSizeOrigin);
    if (description.timeIntervalSeconds && description.timePoints > 1) {
        add("Time interval", fmt::format("{:.6g} s", *description.timeIntervalSeconds));
    }
    if (description.stagePositionUm != LengthsUm{}) {
        add("Stage position", lengthsText(description.stagePositionUm));
    }
    for (int i = 0; description.series.size() > 1 && i < std::ssize(description.series); ++i) {
        const auto& [name, summary] = description.series[i];
        add(fmt::format("Series {}", i), joined(name, ": ", summary),
            i == description.seriesIndex ? "this one" : "");
    }
    for (int i = 0; i < description.channelCount(); ++i) {
        if (const auto& [name, colour] = description.channels[i]; !name.empty() || colour) {
            add(fmt::format("Channel {}", i),
                joined(name, ", ", colour ? fmt::format("#{:06X}", *colour) : ""));
        }
    }
    return lines;
}

} // namespace apr
