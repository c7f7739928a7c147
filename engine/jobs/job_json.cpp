#include "engine/jobs/job_json.h"

#include "engine/base/json_values.h"
#include "engine/tuning/settings/settings_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace apr {

namespace {

using Json = nlohmann::json;

std::string textOf(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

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
              {"tree", job.withTree},
              {"output", job.output.string()},
              {"single_file", job.singleFile},
              {"create_folder", job.createFolder},
              {"overwrite", job.overwrite},
              {"skip_existing", job.skipExisting},
              {"verify", job.verify},
              {"backend", backendChoiceName(job.backend)}};
    // This text is part of the fingerprint in existing outputs, which must stay up to date.
    if (job.source.sparse) {
        json["sparse"] = true;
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
    json.at("channels").get_to(job.channels);
    json.at("times").get_to(job.times);
    job.region = regionOf(json.at("region"));
    job.settings = settingsFromJson(json.at("settings"));
    json.at("tree").get_to(job.withTree);
    job.output = json.at("output").get<std::string>();
    json.at("single_file").get_to(job.singleFile);
    json.at("create_folder").get_to(job.createFolder);
    json.at("overwrite").get_to(job.overwrite);
    json.at("skip_existing").get_to(job.skipExisting);
    json.at("verify").get_to(job.verify);
    job.backend = backendChoiceNamed(json.at("backend").get<std::string>());
    return job;
}

Json resultToJson(const JobStatus& status) {
    const JobOutcome& outcome = status.outcome;
    Json outputs = Json::array();
    for (const std::filesystem::path& output : outcome.outputs) {
        outputs.push_back(output.string());
    }
    Json thresholds = Json::array();
    std::ranges::transform(outcome.thresholds, std::back_inserter(thresholds), thresholdsToJson);
    const std::optional<WorstError>& worst = outcome.worstError;
    return {{"status", stateName(status.state)},
            {"error", outcome.error.empty() ? Json() : Json(outcome.error.text())},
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
            {"verified", worst ? Json{{"rmse", worst->rmse},
                                      {"largest_error", worst->largest},
                                      {"rmse_in_noise", worst->rmseInNoise}}
                               : Json()},
            {"notes", textsOf(outcome.notes)}};
}

JobOutcome outcomeFromJson(const Json& json) {
    JobOutcome outcome;
    outcome.error = optionalOf<std::string>(json.at("error")).value_or("");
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
    if (const Json& verified = json.at("verified"); !verified.is_null()) {
        outcome.worstError = {numberOrInfinity(verified.at("rmse")),
                              numberOrInfinity(verified.at("largest_error")),
                              numberOrInfinity(verified.value("rmse_in_noise", Json(0)))};
    }
    for (const Json& note : json.at("notes")) {
        outcome.notes.emplace_back(note.get<std::string>());
    }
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
    Json line = resultToJson(status);
    line["input"] = status.job->input.string();
    line["output"] =
        (status.outcome.outputs.empty() ? status.job->output : status.outcome.outputs.front()).string();
    line["voxels_per_particle"] = status.outcome.voxelsPerParticle();
    return line.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string queueToText(std::span<const JobStatus> jobs) {
    Json list = Json::array();
    for (const JobStatus& status : jobs) {
        list.push_back(resultToJson(status));
        list.back()["job"] = jobToJson(*status.job);
    }
    return textOf({{"format_version", queueFormatVersion}, {"jobs", std::move(list)}}, 1) + '\n';
}

std::vector<JobStatus> readQueue(const std::filesystem::path& file) {
    try {
        const Json json = Json::parse(std::ifstream(file));
        if (json.at("format_version").get<int>() > queueFormatVersion) {
            throw InputError("it was saved by a newer version of APR Studio");
        }
        std::vector<JobStatus> jobs;
        std::ranges::transform(json.at("jobs"), std::back_inserter(jobs), savedJobFromJson);
        return jobs;
    } catch (const std::exception& error) {
        throw InputError(fmt::format("cannot restore the queue from {}: {}", file.string(), error.what()));
    }
}

} // namespace apr
