#include "app/cli/job_options.h"

#include "app/cli/option_values.h"
#include "app/cli/shared_options.h"
#include "engine/tuning/presets.h"
#include "engine/tuning/settings/parameter_text.h"

#include <fmt/format.h>

namespace apr::cli {
namespace {

int parseThreads(const std::string& text) {
    constexpr int mostThreads = 1024;
    const int threads = parseIndex(text);
    if (threads < 1 || threads > mostThreads) {
        throw SettingsError(fmt::format("{} is not from 1 to {}", threads, mostThreads));
    }
    return threads;
}

} // namespace

std::vector<Option> JobOptions::methodOptions() {
    std::string presetNames;
    for (const NamedSettings& preset : builtInPresets()) {
        presetNames += preset.name + ", ";
    }
    std::vector<Option> options{{"--preset", "NAME|FILE",
                                 presetNames + "a preset's .json file, or an .apr file. Default: faint",
                                 &m_preset}};
    for (const Parameter& row : parameterTable()) {
        Option option{std::string(row.option), std::string(argumentName(row.id)),
                      fmt::format("{}: {}", row.label, row.help),
                      [this, id = row.id](const std::string& text) { m_parameterTexts[id] = text; }};
        if (row.kind == ParameterKind::Flag) {
            option.target = &m_parameterFlags[row.id];
        } else {
            option.help += " Default: " + parameterText({}, row.id);
        }
        options.push_back(std::move(option));
    }
    return options;
}

std::vector<Option> JobOptions::selectionOptions() {
    std::vector<Option> options = sourceOptions(m_job.source);
    *std::ranges::find(options, "--series", &Option::names) = seriesListOption(m_series);
    options.push_back(indexListOption("--channels", "Such as 0,2. Default: all", m_job.channels));
    options.push_back(
        indexListOption("--times", "Such as 0,10-19, which includes 19. Default: all", m_job.times));
    options.push_back({"--region", "Z0:Z1,Y0:Y1,X0:X1",
                       "Crop: 0:10 takes the voxels 0 to 9, as in Python, and : takes a whole axis",
                       [this](const std::string& text) { m_job.region = parseRegion(text); }});
    return options;
}

std::vector<Option> JobOptions::machineOptions() {
    return {
        {"--backend", "auto|cpu|cuda", "auto takes a graphics card if the work repays starting it",
         [this](const std::string& text) { m_job.backend = backendChoiceNamed(text); }},
        indexListOption("--gpus", "The cards to use. Default: all", m_limits.devices),
        {"--threads", "N", "Default: one for each core",
         [this](const std::string& text) { m_limits.threads = parseThreads(text); }},
        {"--memory", "SIZE", "For the whole process, such as 2G. Default: 60% of what is free",
         [this](const std::string& text) { m_limits.memoryBytes = parseBytes(text); }},
    };
}

void JobOptions::addTo(Command& command) {
    addOptions(command, "Options",
               {{"--verify", "", "Read each output back and compare it with the source", &m_job.verify},
                {"--max-lost", "N", "Verify, and fail an output that lost detail in more than N places",
                 [this](const std::string& text) { m_job.maxLost = parseIndex(text); }},
                {"--single-file", "", "Put all time points into one file; LazySlicer reads only the first",
                 &m_job.singleFile},
                {"--no-tree", "", "Leave out the tree, which pyapr's LazySlicer needs", &m_noTree},
                {"--json", "", "Print one line of JSON for each series", &m_json}});
    addOptions(command, "What to read", selectionOptions());
    addOptions(command, "What to keep", methodOptions());
    addOptions(command, "The machine (never changes the result)", machineOptions());
}

Job JobOptions::modelJob() const {
    Job job = m_job;
    job.withTree = !m_noTree;
    job.settings = loadPreset(m_preset);
    for (const auto& [id, text] : m_parameterTexts) {
        setParameterFromText(job.settings, id, text);
    }
    for (const auto& [id, given] : m_parameterFlags) {
        if (given) {
            setParameter(job.settings, id, true);
        }
    }
    validate(job.settings);
    return job;
}

} // namespace apr::cli
