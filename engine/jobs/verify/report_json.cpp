#include "engine/jobs/verify/report_json.h"

#include "engine/base/json_values.h"
#include "engine/formats/apr/studio_attribute.h"

namespace apr {
namespace {

using Json = nlohmann::json;

Json placeToJson(const ErrorPlace& place, const char* sizeKey) {
    return {{"t", place.time}, {"z", place.z}, {"y", place.y}, {"x", place.x}, {sizeKey, place.inNoise}};
}

Json channelToJson(const ChannelReport& channel) {
    Json places = Json::array();
    for (const ErrorPlace& place : channel.places) {
        places.push_back(placeToJson(place, "loss_in_noise"));
    }
    Json json = measuredErrorToJson(channel.error);
    json.update({{"name", channel.name},
                 {"channel", channel.channel},
                 {"noise", channel.noise},
                 {"max_error_in_noise", channel.largest ? std::abs(channel.largest->inNoise) : 0},
                 {"max_error_at", channel.largest ? placeToJson(*channel.largest, "error_in_noise") : Json()},
                 {"lost_places_per_time_point", channel.lostPerTimePoint},
                 {"places", places}});
    return json;
}

} // namespace

Json reportToJson(const VerifyReport& report) {
    Json channels = Json::array();
    for (const ChannelReport& channel : report.channels) {
        channels.push_back(channelToJson(channel));
    }
    const std::vector<ChannelVerdict> verdict = report.verdict();
    return {{"passed", report.passed()},
            {"fault", report.passed() ? Json() : Json(report.fault)},
            {"verdict", verdict.empty() ? Json() : Json(verdictText(verdict))},
            {"lost_places", valueOrNull(lostPlacesOf(verdict))},
            {"partial", report.partial.empty() ? Json() : Json(report.partial)},
            {"findings", textsOf(report.findings)},
            {"channels", channels}};
}

} // namespace apr
