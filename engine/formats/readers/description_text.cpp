#include "engine/formats/readers/description_text.h"

#include "engine/base/json_values.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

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

std::string channelText(const ChannelDescription& channel) {
    const auto& [name, colour, range] = channel;
    return joined(joined(name, ", ", colour ? fmt::format("#{:06X}", *colour) : ""), ", ",
                  range ? fmt::format("shown from {:.6g} to {:.6g}", range->low, range->high) : "");
}

} // namespace

nlohmann::json displayRangeToJson(const std::optional<DisplayRange>& range) {
    return range ? nlohmann::json{range->low, range->high} : nlohmann::json();
}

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
    if (!description.pattern.empty()) {
        add("Pattern", description.pattern);
    }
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
        if (const std::string text = channelText(description.channels[i]); !text.empty()) {
            add(fmt::format("Channel {}", i), text);
        }
    }
    for (const std::string& part : description.leftOut) {
        add("Not converted", part);
    }
    return lines;
}

nlohmann::json descriptionToJson(const SourceDescription& description) {
    using nlohmann::json;
    json names = json::array();
    json colours = json::array();
    json ranges = json::array();
    for (const ChannelDescription& channel : description.channels) {
        names.push_back(channel.name.empty() ? json() : json(channel.name));
        colours.push_back(channel.colour ? json(fmt::format("#{:06X}", *channel.colour)) : json());
        ranges.push_back(displayRangeToJson(channel.displayRange));
    }
    const Shape shape = description.shape;
    json facts;
    facts["format"] = description.format;
    facts["shape_tczyx"] =
        std::array{description.timePoints, description.channelCount(), shape.z, shape.y, shape.x};
    facts["axes"] = description.axes;
    facts["axes_origin"] = description.axesOrigin;
    if (!description.pattern.empty()) {
        facts["pattern"] = description.pattern;
    }
    facts["dtype"] = description.sourceType;
    facts["dtype_origin"] = description.typeOrigin;
    facts["stored_dtype"] = voxelTypeName(description.type);
    facts["voxel_size_um"] = lengthsToJson(description.voxelSizeUm);
    facts["voxel_size_origin"] = description.voxelSizeOrigin;
    facts["channel_names"] = names;
    facts["channel_colours"] = colours;
    facts["channel_display_ranges"] = ranges;
    facts["time_interval_s"] = valueOrNull(description.timeIntervalSeconds);
    facts["stage_position_um"] = lengthsToJson(description.stagePositionUm);
    facts["series"] = description.seriesIndex;
    facts["series_name"] = description.series.at(description.seriesIndex).name;
    facts["series_count"] = description.series.size();
    facts["left_out"] = description.leftOut;
    return facts;
}

} // namespace apr
