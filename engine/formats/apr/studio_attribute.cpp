#include "engine/formats/apr/studio_attribute.h"

#include "engine/base/json_values.h"
#include "engine/base/path_text.h"
#include "engine/base/version.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/hdf5/objects.h"
#include "engine/formats/readers/description_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace apr {
namespace {

using Json = nlohmann::json;

Json sourceToJson(const AprRecord& record) {
    const SourceDescription& source = record.source;
    const std::optional<TimeNumbering>& numbering = source.timeNumbering;
    std::error_code ignored;
    return {
        {"path", escapeBytes(std::filesystem::absolute(source.path, ignored).string())},
        {"format", source.format},
        {"dtype", source.sourceType},
        {"shape_tczyx",
         {source.timePoints, source.channelCount(), source.shape.z, source.shape.y, source.shape.x}},
        {"series", source.seriesIndex},
        {"series_count", source.series.size()},
        {"series_number", source.seriesNumber(source.seriesIndex)},
        {"time_numbers", numbering ? Json{{"first", numbering->first}, {"step", numbering->step}} : Json()},
        {"axes_override", record.sourceOptions.axes},
        {"pattern", record.sourceOptions.pattern},
        {"accept_partial", record.sourceOptions.acceptPartial},
        {"sparse", record.sourceOptions.sparse},
        {"region", regionToJson(record.region)}};
}

Json channelToJson(const AprRecord& record, int index) {
    const ChannelDescription& description = record.source.channels.at(record.channels[index].sourceChannel);
    Json json = channelRecordToJson(record.channels[index]);
    for (const NoiseCurve& curve : record.channels[index].noiseCurves) {
        json["time_noise_curves"].push_back(noiseCurveToJson(curve));
    }
    json["dataset"] = layout::valuesDataset(index);
    json["name"] = description.name;
    json["colour"] = description.colour ? Json(fmt::format("#{:06x}", *description.colour)) : Json();
    json["display_range"] = displayRangeToJson(description.displayRange);
    return json;
}

AprOrigin originOf(const Json& attribute) {
    const Json& source = attribute.at("source");
    const Json& shape = source.at("shape_tczyx");
    AprOrigin origin;
    origin.path = unescapeBytes(source.at("path").get<std::string>());
    origin.seriesNumber = optionalOf<int>(source.value("series_number", Json()));
    if (const Json numbers = source.value("time_numbers", Json()); !numbers.is_null()) {
        origin.timeNumbering = {numbers.at("first"), numbers.at("step")};
    }
    origin.options.series = source.at("series").get<int>();
    source.at("axes_override").get_to(origin.options.axes);
    origin.options.pattern = source.value("pattern", "");
    source.at("accept_partial").get_to(origin.options.acceptPartial);
    // Without the key, a source that was converted whole had its absent chunks taken as empty.
    origin.options.sparse = source.value("sparse", !origin.options.acceptPartial);
    origin.shape = {shape.at(2), shape.at(3), shape.at(4)};
    origin.seriesCount = source.value("series_count", 1);
    origin.timePoints = shape.at(0);
    origin.channelCount = shape.at(1);
    origin.region = regionOf(source.at("region"));
    for (const Json& channel : attribute.at("channels")) {
        origin.channels.push_back(channel.at("source_channel"));
    }
    attribute.at("source_times").get_to(origin.times);
    const TimeNumbering own = origin.timeNumbering.value_or(TimeNumbering());
    const auto hasNumber = [&](int time) {
        return time >= 0 && own.first + std::int64_t{own.step} * time <= INT_MAX;
    };
    if (own.first < 0 || own.step < 1 || !std::ranges::all_of(origin.times, hasNumber)) {
        throw hdf5::Failure("its time points have impossible numbers");
    }
    return origin;
}

ChannelRecord channelRecordOf(const Json& json) {
    ChannelRecord channel{json.at("source_channel"), thresholdsOf(json),
                          json.at("steers"),         json.at("noise"),
                          json.at("background"),     optionalOf<float>(json.value("quantize", Json()))};
    for (const Json& curve : json.value("time_noise_curves", Json::array())) {
        channel.noiseCurves.push_back(noiseCurveOf(curve));
    }
    return channel;
}

ChannelDescription channelDescriptionOf(const Json& json) {
    ChannelDescription channel{json.at("name"), {}};
    if (const auto colour = optionalOf<std::string>(json.at("colour")); colour && colour->starts_with('#')) {
        channel.colour = static_cast<std::uint32_t>(std::strtoul(colour->c_str() + 1, nullptr, 16));
    }
    if (const Json range = json.value("display_range", Json()); !range.is_null()) {
        channel.displayRange = tellingRange(range.at(0).get<double>(), range.at(1).get<double>());
    }
    return channel;
}

/// Values that were added later, as pyapr can, have no record.
void readChannels(const Json& channels, SourceDescription& description, AprFacts& facts) {
    if (channels.size() > description.channels.size()) {
        throw hdf5::Failure("a channel is missing");
    }
    for (std::size_t index = 0; index < channels.size(); ++index) {
        const Json& channel = channels.at(index);
        description.channels[index] = channelDescriptionOf(channel);
        facts.channels[index] = channelRecordOf(channel);
        if (channel.contains("measured_error")) {
            MeasuredError& error =
                facts.measuredErrors.emplace_back(measuredErrorOf(channel["measured_error"]));
            // Release 1.0 had one noise for the whole channel.
            if (!error.lostPlaces && facts.channels[index].noise > 0) {
                error.rmseInNoise = error.rmse / facts.channels[index].noise;
            }
        }
    }
}

template <class Work>
auto failOnBadJson(Work&& work) {
    try {
        return work();
    } catch (const Json::exception& error) {
        throw hdf5::Failure(
            fmt::format("its {} attribute is invalid: {}", layout::studioAttribute, error.what()));
    }
}

} // namespace

Json channelRecordToJson(const ChannelRecord& channel) {
    Json json = thresholdsToJson(channel.thresholds);
    json.update({{"source_channel", channel.sourceChannel},
                 {"steers", channel.steers},
                 {"noise", channel.noise},
                 {"background", channel.background},
                 {"quantize", valueOrNull(channel.quantize)}});
    return json;
}

Json measuredErrorToJson(const MeasuredError& error) {
    return {{"rmse", error.rmse},
            {"max_error", error.largest},
            {"psnr_db", error.psnrDb},
            {"rmse_in_noise", error.rmseInNoise},
            {"lost_places", valueOrNull(error.lostPlaces)},
            {"worst_loss_in_noise", error.worstLoss}};
}

MeasuredError measuredErrorOf(const Json& json) {
    return {numberOrInfinity(json.at("rmse")),
            numberOrInfinity(json.at("max_error")),
            numberOrInfinity(json.at("psnr_db")),
            numberOrInfinity(json.value("rmse_in_noise", Json(0))),
            optionalOf<std::uint64_t>(json.value("lost_places", Json())),
            numberOrInfinity(json.value("worst_loss_in_noise", Json(0)))};
}

StudioAttribute::StudioAttribute(Json json) : m_json(std::make_shared<Json>(std::move(json))) {}

StudioAttribute::StudioAttribute(const AprRecord& record, std::span<const int> sourceTimes,
                                 const Checksums& checksums)
    : StudioAttribute(Json{{"format_version", aprFormatVersion},
                           {"written_by", "APR Studio " + std::string(version())},
                           {"source", sourceToJson(record)},
                           {"source_times", sourceTimes},
                           {"voxel_size_um", lengthsToJson(record.source.voxelSizeUm)},
                           {"time_interval_s", valueOrNull(record.source.timeIntervalSeconds)},
                           {"stage_position_um", lengthsToJson(record.source.stagePositionUm)},
                           {"settings", Json::parse(record.settingsJson)},
                           {"fingerprint", record.fingerprint},
                           {"crc32", checksums}}) {
    for (int index = 0; index < std::ssize(record.channels); ++index) {
        (*m_json)["channels"].push_back(channelToJson(record, index));
    }
}

StudioAttribute StudioAttribute::parse(const std::string& text, const std::string& fileName) {
    // Copying and printing JSON recurse, so unbounded nesting would overflow the stack.
    const auto refuseDeepNesting = [](int depth, Json::parse_event_t, const Json&) {
        return depth < 32 ? true : throw hdf5::Failure("its settings are nested too deeply");
    };
    return failOnBadJson([&] {
        Json json = Json::parse(text, refuseDeepNesting);
        if (const int formatVersion = json.at("format_version"); formatVersion > aprFormatVersion) {
            throw AprFileError(
                fileName, fmt::format("it has format version {}, which is newer than the version {} that APR "
                                      "Studio {} reads; update APR Studio to open it",
                                      formatVersion, aprFormatVersion, version()));
        }
        return StudioAttribute(std::move(json));
    });
}

std::string StudioAttribute::text() const {
    // ASCII suits every HDF5 reader, and a file name need not be valid UTF-8.
    return m_json->dump(-1, ' ', true, Json::error_handler_t::replace);
}

void StudioAttribute::describe(SourceDescription& description, AprFacts& facts) const {
    failOnBadJson([&] {
        const Json& json = *m_json;
        description.voxelSizeUm = lengthsOf(json.at("voxel_size_um"));
        description.stagePositionUm = lengthsOf(json.at("stage_position_um"));
        json.at("written_by").get_to(facts.writtenBy);
        json.at("fingerprint").get_to(facts.fingerprint);
        json.at("crc32").get_to(facts.checksums);
        facts.settingsJson = json.at("settings").dump();
        facts.origin = originOf(json);
        description.timeIntervalSeconds =
            intervalBetween(facts.origin->times, optionalOf<double>(json.at("time_interval_s")));
        readChannels(json.at("channels"), description, facts);
    });
    if (std::ssize(facts.origin->times) > description.timePoints) {
        throw hdf5::Failure("a time point is missing");
    }
}

void StudioAttribute::recordErrors(const std::filesystem::path& file, std::span<const MeasuredError> errors) {
    for (std::size_t index = 0; index < errors.size(); ++index) {
        m_json->at("channels").at(index)["measured_error"] = measuredErrorToJson(errors[index]);
    }
    const std::string newText = text();
    const auto turn = hdf5::takeTurn();
    hdf5::Handle handle = hdf5::openFileForUpdate(file);
    hdf5::call(H5Adelete, handle, layout::studioAttribute);
    hdf5::writeText(handle, layout::studioAttribute, newText);
    handle.close();
}

} // namespace apr
