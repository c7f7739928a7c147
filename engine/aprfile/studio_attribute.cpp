#include "engine/aprfile/studio_attribute.h"

#include "engine/aprfile/layout.h"
#include "engine/core/version.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace apr {
namespace {

using Json = nlohmann::json;

template <class Value>
Json valueOrNull(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

Json lengthsToJson(const LengthsUm& lengths) {
    return Json::array({valueOrNull(lengths[0]), valueOrNull(lengths[1]), valueOrNull(lengths[2])});
}

Json regionToJson(const Box& box) {
    return {{box.z.begin, box.z.end}, {box.y.begin, box.y.end}, {box.x.begin, box.x.end}};
}

Json sourceToJson(const AprRecord& record) {
    const SourceDescription& source = record.source;
    std::error_code ignored;
    return {{"path", std::filesystem::absolute(source.path, ignored).string()},
            {"format", source.format},
            {"dtype", source.sourceType},
            {"shape_tczyx",
             {source.timePoints, source.channelCount(), source.shape.z, source.shape.y, source.shape.x}},
            {"series", source.seriesIndex},
            {"axes_override", record.sourceOptions.axes},
            {"accept_partial", record.sourceOptions.acceptPartial},
            {"region", record.region ? regionToJson(*record.region) : Json()}};
}

Json channelToJson(const AprRecord& record, int index) {
    const ChannelRecord& channel = record.channels[index];
    const ChannelDescription& description = record.source.channels.at(channel.sourceChannel);
    const Thresholds& thresholds = channel.thresholds;
    const bool hasIntensity = thresholds.intensity != Thresholds::noIntensityThreshold;
    return {{"dataset", layout::valuesDataset(index)},
            {"source_channel", channel.sourceChannel},
            {"name", description.name},
            {"colour", description.colour ? Json(fmt::format("#{:06x}", *description.colour)) : Json()},
            {"steers", channel.steers},
            {"noise", channel.noise},
            {"background", channel.background},
            {"intensity_threshold", hasIntensity ? Json(thresholds.intensity) : Json()},
            {"gradient_threshold", thresholds.gradient},
            {"scale_floor", thresholds.scaleFloor},
            {"scale_cutoff", thresholds.scaleCutoff}};
}

/// ASCII, to suit every HDF5 reader. A file name need not be valid UTF-8.
std::string toText(const Json& json) {
    return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

} // namespace

std::string studioAttributeText(const AprRecord& record, std::span<const int> sourceTimes,
                                const Checksums& checksums) {
    Json channels = Json::array();
    for (int index = 0; index < std::ssize(record.channels); ++index) {
        channels.push_back(channelToJson(record, index));
    }
    return toText({{"format_version", aprFormatVersion},
                   {"written_by", "APR Studio " + std::string(version())},
                   {"source", sourceToJson(record)},
                   {"source_times", sourceTimes},
                   {"voxel_size_um", lengthsToJson(record.source.voxelSizeUm)},
                   {"time_interval_s", valueOrNull(record.source.timeIntervalSeconds)},
                   {"stage_position_um", lengthsToJson(record.source.stagePositionUm)},
                   {"channels", channels},
                   {"settings", Json::parse(record.settingsJson)},
                   {"fingerprint", record.fingerprint},
                   {"crc32", checksums}});
}

} // namespace apr
