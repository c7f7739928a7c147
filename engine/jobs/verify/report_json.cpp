#include "engine/jobs/verify/report_json.h"

#include <nlohmann/json.hpp>

namespace apr {
namespace {

using Json = nlohmann::json;

Json channelToJson(const ChannelReport& channel) {
    Json places = Json::array();
    for (const ErrorPlace& place : channel.places) {
        places.push_back({{"t", place.time},
                          {"z", place.z},
                          {"y", place.y},
                          {"x", place.x},
                          {"loss_in_noise", place.inNoise}});
    }
    return {{"name", channel.name},
            {"rmse", channel.error.rmse},
            {"psnr_db", channel.error.psnrDb},
            {"max_error", channel.error.largest},
            {"noise", channel.noise},
            {"rmse_in_noise", channel.error.rmse / channel.noise},
            {"max_error_in_noise", channel.error.largest / channel.noise},
            {"places", places}};
}

} // namespace

Json reportToJson(const VerifyReport& report) {
    Json channels = Json::array();
    for (const ChannelReport& channel : report.channels) {
        channels.push_back(channelToJson(channel));
    }
    return {{"passed", report.passed()},
            {"fault", report.passed() ? Json() : Json(report.fault)},
            {"partial", report.partial.empty() ? Json() : Json(report.partial)},
            {"findings", textsOf(report.findings)},
            {"channels", channels}};
}

} // namespace apr
