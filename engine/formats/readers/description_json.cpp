#include "engine/formats/readers/description_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace apr {
namespace {

using nlohmann::json;

json orNull(std::optional<double> value) {
    return value ? json(*value) : json();
}

json lengthsToJson(const LengthsUm& lengths) {
    return json::array({orNull(lengths[0]), orNull(lengths[1]), orNull(lengths[2])});
}

} // namespace

json descriptionToJson(const SourceDescription& description) {
    json names = json::array();
    json colours = json::array();
    for (const ChannelDescription& channel : description.channels) {
        names.push_back(channel.name.empty() ? json() : json(channel.name));
        colours.push_back(channel.colour ? json(fmt::format("#{:06X}", *channel.colour)) : json());
    }
    const Shape shape = description.shape;
    json facts;
    facts["format"] = description.format;
    facts["shape_tczyx"] =
        std::array{description.timePoints, description.channelCount(), shape.z, shape.y, shape.x};
    facts["axes"] = description.axes;
    facts["axes_origin"] = description.axesOrigin;
    facts["dtype"] = description.sourceType;
    facts["dtype_origin"] = description.typeOrigin;
    facts["stored_dtype"] = voxelTypeName(description.type);
    facts["voxel_size_um"] = lengthsToJson(description.voxelSizeUm);
    facts["voxel_size_origin"] = description.voxelSizeOrigin;
    facts["channel_names"] = names;
    facts["channel_colours"] = colours;
    facts["time_interval_s"] = orNull(description.timeIntervalSeconds);
    facts["stage_position_um"] = lengthsToJson(description.stagePositionUm);
    facts["series"] = description.seriesIndex;
    facts["series_name"] = description.series.at(description.seriesIndex).name;
    facts["series_count"] = description.series.size();
    return facts;
}

} // namespace apr
