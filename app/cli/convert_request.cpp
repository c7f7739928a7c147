#include "app/cli/convert_request.h"

#include "app/cli/option_values.h"
#include "app/cli/shared_options.h"
#include "engine/base/platform/process.h"
#include "engine/base/safe_output.h"
#include "engine/base/text.h"
#include "engine/jobs/command_text.h"
#include "engine/jobs/summary_csv.h"

namespace apr::cli {
namespace {

namespace fs = std::filesystem;

Share parseShare(const std::string& text) {
    const auto parts = splitAt(text, '/');
    const Share share{parseIndex(parts.front()), parseIndex(parts.back())};
    if (parts.size() != 2 || share.index >= share.count) {
        throw SettingsError("\"" + text + "\" is not a share such as 0/4, 1/4, 2/4 or 3/4");
    }
    return share;
}

void checkCombination(const ConvertRequest& request) {
    if (!request.slurm && !request.sbatchOptions.empty()) {
        throw SettingsError("--sbatch-options needs --slurm");
    }
    if (request.slurm && request.share != Share()) {
        throw SettingsError("--slurm gives each task its share, so it takes no --share");
    }
    if (request.slurm && (!request.csv.empty() || request.shared.json())) {
        throw SettingsError("--slurm only submits the work, so --csv and --json have no results to give");
    }
    if (!request.csv.empty() && request.csv.extension() != ".csv") {
        throw SettingsError("--csv needs a name that ends in .csv, not " + request.csv.string());
    }
}

bool namesAFile(const ConvertRequest& request) {
    std::error_code ignored;
    if (!request.output.has_extension() || fs::is_directory(request.output, ignored)) {
        return false;
    }
    const bool oneInput = request.inputs.size() <= 1 && !request.recursive;
    if (!oneInput && request.output.extension() == ".apr") {
        throw SettingsError("several inputs need a folder for -o, not " + request.output.string());
    }
    return oneInput;
}

Job jobForArray(const ConvertRequest& request, Job job) {
    if (request.slurm || request.recursive || request.naming.pattern != BatchNaming().pattern ||
        request.shared.series() || !job.source.pattern.empty()) {
        throw SettingsError("slurm, recursive, name, series and pattern apply to files, not to an array");
    }
    if (!namesAFile(request)) {
        throw SettingsError("an array has no name, so its output must name a file, such as cells.apr");
    }
    job.image = openArray(*request.array, job.source);
    job.input = job.image->description().path;
    job.output = request.output;
    return job;
}

std::vector<BatchInput> inputsOf(const ConvertRequest& request, const SourceOptions& source,
                                 const std::stop_token& stop) {
    std::vector<BatchInput> inputs;
    if (request.recursive) {
        inputs = findBatchInputs(request.inputs, {stop, {}}, source.pattern);
    } else {
        for (const fs::path& input : request.inputs) {
            inputs.push_back({input, {}});
        }
    }
    if (inputs.empty()) {
        throw InputError("there is no stack in " + request.inputs.front().string());
    }
    findSeries(inputs, source, request.shared.series(), {}, {stop, {}});
    return inputs;
}

} // namespace

void ConvertRequest::addTo(Command& command) {
    addOptions(command, "Options",
               {{"INPUT", "", "A file, a folder of planes, or FILE.h5:/dataset", &inputs, true},
                {"-o,--output", "FILE|FOLDER",
                 "A name with no extension is a folder. Default: beside the input", &output},
                {"--overwrite", "", "Replace an existing output, once the new one is complete", &overwrite}});
    shared.addTo(command);
    addOptions(
        command, "Batches",
        {{"-r,--recursive", "", "Convert every stack in these folder trees", &recursive},
         {"--name", "PATTERN",
          "Of the outputs, with {name}, {folder}, {number}, {series} and {series_name}. Default: {name}",
          &naming.pattern},
         {"--skip-existing", "", "Skip a complete output made from the same source and settings",
          &skipExisting},
         {"--keep-other-data", "", "Never replace a result of other data, even under a name that -o gives",
          &keepOtherData},
         {"--share", "I/N", "Write only the Ith of N shares of each series' files, from 0",
          [this](const std::string& text) { share = parseShare(text); }},
         {"--csv", "FILE.csv", "Write a summary with one row for each series", &csv},
         {"--slurm", "", "Submit a job array whose tasks divide the output files", &slurm},
         {"--sbatch-options", "TEXT", "Such as \"--partition=gpu --gpus=1\"", &sbatchOptions}});
}

std::vector<Job> ConvertRequest::planJobs(const std::stop_token& stop) const {
    checkCombination(*this);
    Job model = shared.modelJob();
    model.overwrite = overwrite;
    model.skipExisting = skipExisting;
    model.keepOtherData = keepOtherData;
    model.share = share;
    if (array) {
        return {jobForArray(*this, model)};
    }
    const bool isNamed = namesAFile(*this);
    const std::vector<BatchInput> found = inputsOf(*this, model.source, stop);
    if (isNamed) {
        model.output = output;
        return planNamed(model, found.front());
    }
    std::vector<Job> jobs = planBatch(model, found, {output, naming.pattern});
    checkNoClashes(jobs);
    return jobs;
}

void ConvertRequest::runHere(std::span<const Job> jobs, const std::stop_token& stop,
                             const BatchObserver& observe) const {
    if (!csv.empty()) {
        // Fails now rather than after the whole batch.
        const SafeOutput trial(csv, true);
    }
    std::vector<JobStatus> results;
    convertBatch(jobs, shared.limits(), stop, [&](auto finished, auto running) {
        for (const JobStatus& status : finished) {
            results.push_back(withAdvice(status));
        }
        observe(finished, running);
    });
    if (!csv.empty()) {
        std::ranges::sort(results, {}, &JobStatus::id);
        writeFileSafely(csv, summaryCsv(results), true);
    }
}

/// The script goes to sbatch's standard input, so that no name ever meets a shell unquoted.
void ConvertRequest::submitToSlurm(std::span<const Job> jobs, const fs::path& program) const {
    if (!runWithInput("exec sbatch", slurmScript(jobs, {program, sbatchOptions, shared.limits()}))) {
        throw Error("Slurm's sbatch failed, or is not on this machine's PATH");
    }
}

} // namespace apr::cli
