#include "app/cli/command.h"

#include "app/cli/job_options.h"
#include "app/cli/job_report.h"
#include "app/cli/option_values.h"
#include "app/cli/shared_options.h"
#include "engine/api/apr_studio.h"
#include "engine/base/platform/process.h"
#include "engine/base/safe_output.h"
#include "engine/base/text.h"
#include "engine/jobs/batch.h"
#include "engine/jobs/command_text.h"
#include "engine/jobs/summary_csv.h"

namespace apr::cli {
namespace {

namespace fs = std::filesystem;

struct ConvertOptions {
    std::vector<fs::path> inputs;
    fs::path output;
    BatchNaming naming;
    bool recursive = false;
    bool overwrite = false;
    bool keepOtherData = false;
    bool skipExisting = false;
    Share share;
    fs::path csv;
    bool slurm = false;
    std::string sbatchOptions;
    JobOptions shared;
};

bool namesAFile(const ConvertOptions& options) {
    std::error_code ignored;
    if (!options.output.has_extension() || fs::is_directory(options.output, ignored)) {
        return false;
    }
    const bool oneInput = options.inputs.size() == 1 && !options.recursive;
    if (!oneInput && options.output.extension() == ".apr") {
        throw SettingsError("several inputs need a folder for -o, not " + options.output.string());
    }
    return oneInput;
}

std::vector<Job> planJobs(ConvertOptions options, const std::stop_token& stop) {
    Job model = options.shared.modelJob();
    model.overwrite = options.overwrite;
    model.skipExisting = options.skipExisting;
    model.keepOtherData = options.keepOtherData;
    model.share = options.share;
    const bool isNamed = namesAFile(options);
    std::vector<BatchInput> inputs;
    if (options.recursive) {
        inputs = findBatchInputs(options.inputs, {stop, {}}, model.source.pattern);
    } else {
        for (const fs::path& input : options.inputs) {
            inputs.push_back({input, {}});
        }
    }
    if (inputs.empty()) {
        throw InputError("there is no stack in " + options.inputs.front().string());
    }
    findSeries(inputs, model.source, options.shared.series(), {}, {stop, {}});
    if (isNamed) {
        model.output = options.output;
        return planNamed(model, inputs.front());
    }
    options.naming.folder = options.output;
    std::vector<Job> jobs = planBatch(model, inputs, options.naming);
    checkNoClashes(jobs);
    return jobs;
}

Share parseShare(const std::string& text) {
    const auto parts = splitAt(text, '/');
    const Share share{parseIndex(parts.front()), parseIndex(parts.back())};
    if (parts.size() != 2 || share.index >= share.count) {
        throw SettingsError("\"" + text + "\" is not a share such as 0/4, 1/4, 2/4 or 3/4");
    }
    return share;
}

/// The script goes to sbatch's standard input, so that no name ever meets a shell unquoted.
ExitStatus submitToSlurm(const std::vector<Job>& jobs, const ConvertOptions& options) {
    const std::string script =
        slurmScript(jobs, {ownProgram(), options.sbatchOptions, options.shared.limits()});
    if (!runWithInput("exec sbatch", script)) {
        throw Error("Slurm's sbatch failed, or is not on this machine's PATH");
    }
    return ExitStatus::Done;
}

ExitStatus runHere(const std::vector<Job>& jobs, const ConvertOptions& options, const std::stop_token& stop) {
    if (!options.csv.empty()) {
        // Fails now rather than after the whole batch.
        const SafeOutput trial(options.csv, true);
    }
    JobReport report(options.shared.json(), jobs.size());
    std::vector<JobStatus> results;
    convertBatch(jobs, options.shared.limits(), stop, [&](auto finished, auto running) {
        for (const JobStatus& status : finished) {
            report.add(status);
            results.push_back(withAdvice(status));
        }
        report.showProgress(running);
    });
    if (!options.csv.empty()) {
        std::ranges::sort(results, {}, &JobStatus::id);
        writeFileSafely(options.csv, summaryCsv(results), true);
    }
    return report.finish();
}

ExitStatus convertAll(const ConvertOptions& options, const std::stop_token& stop) {
    if (!options.slurm && !options.sbatchOptions.empty()) {
        throw SettingsError("--sbatch-options needs --slurm");
    }
    if (options.slurm && options.share != Share()) {
        throw SettingsError("--slurm gives each task its share, so it takes no --share");
    }
    if (options.slurm && (!options.csv.empty() || options.shared.json())) {
        throw SettingsError("--slurm only submits the work, so --csv and --json have no results to give");
    }
    if (!options.csv.empty() && options.csv.extension() != ".csv") {
        throw SettingsError("--csv needs a name that ends in .csv, not " + options.csv.string());
    }
    const std::vector<Job> jobs = planJobs(options, stop);
    return options.slurm ? submitToSlurm(jobs, options) : runHere(jobs, options, stop);
}

} // namespace

Command convertCommand() {
    const auto options = std::make_shared<ConvertOptions>();
    Command command{"convert",
                    "Convert stacks to .apr files",
                    "Examples:\n"
                    "  apr convert cells.tif\n"
                    "  apr convert cells.tif -o small.apr --target-ratio 50 --verify\n"
                    "  apr convert raw/*.tif -o converted --skip-existing",
                    {{"INPUT", "", "A file, a folder of planes, or FILE.h5:/dataset", &options->inputs, true},
                     {"-o,--output", "FILE|FOLDER",
                      "A name with no extension is a folder. Default: beside the input", &options->output},
                     {"--overwrite", "", "Replace an existing output, once the new one is complete",
                      &options->overwrite}},
                    [options](const std::stop_token& stop) { return convertAll(*options, stop); }};
    options->shared.addTo(command);
    addOptions(
        command, "Batches",
        {{"-r,--recursive", "", "Convert every stack in these folder trees", &options->recursive},
         {"--name", "PATTERN",
          "Of the outputs, with {name}, {folder}, {number}, {series} and {series_name}. Default: {name}",
          &options->naming.pattern},
         {"--skip-existing", "", "Skip a complete output made from the same source and settings",
          &options->skipExisting},
         {"--keep-other-data", "", "Never replace a result of other data, even under a name that -o gives",
          &options->keepOtherData},
         {"--share", "I/N", "Write only the Ith of N shares of each series' files, from 0",
          [share = &options->share](const std::string& text) { *share = parseShare(text); }},
         {"--csv", "FILE.csv", "Write a summary with one row for each series", &options->csv},
         {"--slurm", "", "Submit a job array whose tasks divide the output files", &options->slurm},
         {"--sbatch-options", "TEXT", "Such as \"--partition=gpu --gpus=1\"", &options->sbatchOptions}});
    return command;
}

} // namespace apr::cli
