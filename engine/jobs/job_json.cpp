#include "engine/jobs/job_json.h"

#include "engine/base/json_values.h"
#include "engine/base/path_text.h"
#include "engine/formats/apr/studio_attribute.h"
#include "engine/tuning/settings/settings_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace apr {

// NOLINTNEXTLINE(modernize-avoid-c-arrays, modernize-type-traits)
NLOHMANN_JSON_SERIALIZE_ENUM(Remedy, {{Remedy::None, nullptr},
                                      {Remedy::Overwrite, "overwrite"},
                                      {Remedy::AcceptPartial, "accept_partial"},
                                      {Remedy::AcceptSparse, "accept_sparse"},
                                      {Remedy::SetAxes, "set_axes"},
                                      {Remedy::SetPattern, "set_pattern"},
                                      {Remedy::ChooseSeries, "choose_series"},
                                      {Remedy::ChooseRegion, "choose_region"},
                                      {Remedy::ChooseSteeringChannels, "choose_steering_channels"},
                                      {Remedy::RaiseMemoryLimit, "raise_memory_limit"},
                                      {Remedy::LowerMemoryLimit, "lower_memory_limit"},
                                      {Remedy::UseCpu, "use_cpu"}})

namespace {

using Json = nlohmann::json;

std::string textOf(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

constexpr std::array jobSwitches{std::pair{"tree", &Job::withTree},
                                 std::pair{"single_file", &Job::singleFile},
                                 std::pair{"create_folder", &Job::createFolder},
                                 std::pair{"overwrite", &Job::overwrite},
                                 std::pair{"skip_existing", &Job::skipExisting},
                                 std::pair{"verify", &Job::verify}};

Json jobToJson(const Job& job) {
    Json json{{"input", job.input.string()},
              {"series", valueOrNull(job.source.series)},
              {"axes", job.source.axes},
              {"voxel_size_um", lengthsToJson(job.source.voxelSizeUm)},
              {"accept_partial", job.source.acceptPartial},
              {"channels", job.channels},
              {"times", job.times},
              {"region", regionToJson(job.region)},
              {"settings", settingsToJson(job.settings)},
              {"output", job.output.string()},
              {"backend", backendChoiceName(job.backend)}};
    for (const auto& [key, member] : jobSwitches) {
        json[key] = job.*member;
    }
    // This text is part of the fingerprint in existing outputs, which must stay up to date.
    if (job.source.sparse) {
        json["sparse"] = true;
    }
    if (job.keepOtherData) {
        json["keep_other_data"] = true;
    }
    if (!job.source.pattern.empty()) {
        json["pattern"] = job.source.pattern;
    }
    if (job.maxLost) {
        json["max_lost"] = *job.maxLost;
    }
    return json;
}

Job jobFromJson(const Json& json) {
    Job job;
    job.input = json.at("input").get<std::string>();
    job.source.series = optionalOf<int>(json.at("series"));
    json.at("axes").get_to(job.source.axes);
    job.source.voxelSizeUm = lengthsOf(json.at("voxel_size_um"));
    json.at("accept_partial").get_to(job.source.acceptPartial);
    job.source.sparse = json.value("sparse", false);
    job.keepOtherData = json.value("keep_other_data", false);
    job.source.pattern = json.value("pattern", "");
    json.at("channels").get_to(job.channels);
    json.at("times").get_to(job.times);
    job.region = regionOf(json.at("region"));
    job.settings = settingsFromJson(json.at("settings"));
    job.output = json.at("output").get<std::string>();
    for (const auto& [key, member] : jobSwitches) {
        json.at(key).get_to(job.*member);
    }
    job.maxLost = optionalOf<std::uint64_t>(json.value("max_lost", Json()));
    job.backend = backendChoiceNamed(json.at("backend").get<std::string>());
    return job;
}

Json messageAsText(const Message& message) {
    return message.text();
}

Json messageInParts(const Message& message) {
    return {{"cause", message.cause},
            {"remedy", message.remedy},
            {"file", message.file.string()},
            {"bytes", message.bytes},
            {"pattern", message.pattern}};
}

/// Version 1 has only the text.
Message messageOf(const Json& json) {
    if (!json.is_object()) {
        return optionalOf<std::string>(json).value_or("");
    }
    Message message(json.at("cause").get<std::string>(), json.at("remedy").get<Remedy>(),
                    json.at("file").get<std::string>(), json.at("bytes").get<std::uint64_t>());
    message.pattern = json.value("pattern", "");
    return message;
}

Json verdictToJson(std::span<const ChannelVerdict> verdict) {
    if (verdict.empty()) {
        return nullptr;
    }
    Json channels = Json::array();
    for (const auto& [channel, error] : verdict) {
        channels.emplace_back(measuredErrorToJson(error))["channel"] = channel;
    }
    const ChannelVerdict& worst = worstChannelOf(verdict);
    return {{"verdict", verdictText(verdict)},
            {"lost_places", valueOrNull(lostPlacesOf(verdict))},
            {"channels", channels},
            {"worst_channel", worst.channel},
            {"rmse", worst.error.rmse},
            {"largest_error", worst.error.largest},
            {"rmse_in_noise", worst.error.rmseInNoise}};
}

std::vector<ChannelVerdict> verdictOf(const Json& json) {
    std::vector<ChannelVerdict> verdict;
    if (json.contains("channels")) {
        for (const Json& channel : json.at("channels")) {
            verdict.push_back({channel.at("channel"), measuredErrorOf(channel)});
        }
    } else if (!json.is_null()) {
        // Release 1.0 kept only the worst figures of all channels.
        verdict.push_back({0,
                           {.rmse = numberOrInfinity(json.at("rmse")),
                            .largest = numberOrInfinity(json.at("largest_error")),
                            .rmseInNoise = numberOrInfinity(json.value("rmse_in_noise", Json(0)))}});
    }
    return verdict;
}

Json resultToJson(const JobStatus& status, Json (&messageToJson)(const Message&)) {
    const JobOutcome& outcome = status.outcome;
    Json outputs = Json::array();
    for (const std::filesystem::path& output : outcome.outputs) {
        outputs.push_back(output.string());
    }
    Json thresholds = Json::array();
    std::ranges::transform(outcome.thresholds, std::back_inserter(thresholds), thresholdsToJson);
    Json notes = Json::array();
    std::ranges::transform(outcome.notes, std::back_inserter(notes), messageToJson);
    return {{"status", stateName(status.state)},
            {"error", outcome.error.empty() ? Json() : messageToJson(outcome.error)},
            {"outputs", outputs},
            {"backend", outcome.backend},
            {"card", outcome.card},
            {"voxels", outcome.voxels},
            {"particles", outcome.particles},
            {"source_bytes", outcome.sourceBytes},
            {"file_bytes", outcome.fileBytes},
            {"seconds", outcome.seconds},
            {"read_factor", outcome.readFactor},
            {"thresholds", thresholds},
            {"verified", verdictToJson(outcome.verdict)},
            {"notes", notes}};
}

JobOutcome outcomeFromJson(const Json& json) {
    JobOutcome outcome;
    outcome.error = messageOf(json.at("error"));
    for (const Json& output : json.at("outputs")) {
        outcome.outputs.emplace_back(output.get<std::string>());
    }
    json.at("backend").get_to(outcome.backend);
    json.at("card").get_to(outcome.card);
    json.at("voxels").get_to(outcome.voxels);
    json.at("particles").get_to(outcome.particles);
    json.at("source_bytes").get_to(outcome.sourceBytes);
    json.at("file_bytes").get_to(outcome.fileBytes);
    json.at("seconds").get_to(outcome.seconds);
    json.at("read_factor").get_to(outcome.readFactor);
    std::ranges::transform(json.at("thresholds"), std::back_inserter(outcome.thresholds), thresholdsOf);
    outcome.verdict = verdictOf(json.at("verified"));
    std::ranges::transform(json.at("notes"), std::back_inserter(outcome.notes), messageOf);
    return outcome;
}

JobStatus savedJobFromJson(const Json& json) {
    Job job = jobFromJson(json.at("job"));
    JobStatus status;
    for (const JobState state : {JobState::Done, JobState::Skipped, JobState::Failed, JobState::Cancelled}) {
        if (json.at("status").get<std::string>() == stateName(state)) {
            status.state = state;
            status.outcome = outcomeFromJson(json);
        }
    }
    // The last save may be older than a crash, so even a waiting job may have written files.
    job.skipExisting = job.skipExisting || !isFinished(status.state);
    status.job = std::make_shared<const Job>(std::move(job));
    return status;
}

} // namespace

std::string jobToText(const Job& job) {
    return textOf(jobToJson(job));
}

std::string resultLine(const JobStatus& status) {
    Json line = resultToJson(status, messageAsText);
    line["input"] = status.job->input.string();
    line["output"] =
        (status.outcome.outputs.empty() ? status.job->output : status.outcome.outputs.front()).string();
    line["voxels_per_particle"] = status.outcome.voxelsPerParticle();
    line["series"] = valueOrNull(status.job->source.series);
    return jsonLine(std::move(line));
}

std::string queueToText(std::span<const JobStatus> jobs) {
    Json list = Json::array();
    for (const JobStatus& status : jobs) {
        list.push_back(resultToJson(status, messageInParts));
        list.back()["job"] = jobToJson(*status.job);
    }
    escapeStrings(list);
    return textOf({{"format_version", queueFormatVersion}, {"jobs", std::move(list)}}, 1) + '\n';
}

std::vector<JobStatus> readQueue(const std::filesystem::path& file) {
    try {
        Json json = Json::parse(std::ifstream(file));
        unescapeStrings(json);
        if (json.at("format_version").get<int>() > queueFormatVersion) {
            throw InputError("it was saved by a newer version of APR Studio");
        }
        std::vector<JobStatus> jobs;
        std::ranges::transform(json.at("jobs"), std::back_inserter(jobs), savedJobFromJson);
        return jobs;
    } catch (const std::exception& error) {
        throw InputError(file, fmt::format("cannot restore the queue: {}", error.what()));
    }
}

} // namespace apr
