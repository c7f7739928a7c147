#include "engine/jobs/batch.h"

#include "engine/base/text.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/formats/apr/apr_file.h"
#include "engine/formats/readers/find_sources.h"
#include "engine/jobs/machine.h"
#include "engine/jobs/opened_job.h"
#include "engine/tuning/thresholds/thresholds.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <set>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// Without "." and ".." or a final slash.
fs::path plainAbsolute(const fs::path& path) {
    const fs::path plain = fs::absolute(path).lexically_normal();
    return plain.has_filename() ? plain : plain.parent_path();
}

fs::path folderBeside(const fs::path& input) {
    const fs::path location = sourceLocation(input);
    const fs::path name = location.filename();
    return name.empty() || name == "." || name == ".." ? plainAbsolute(location).parent_path()
                                                       : location.parent_path();
}

std::string seriesSuffix(const FoundSeries& series) {
    return series.number ? fmt::format("_s{}", *series.number) : "";
}

/// The source chose it, so it must not lead out of the folder or hide the file.
std::string seriesFileName(const FoundSeries& series) {
    std::string name = series.name.substr(std::min(series.name.size(), series.name.find_first_not_of("/. ")));
    std::ranges::replace(name, '/', '_');
    return name.empty() ? fmt::format("s{}", series.number.value_or(0)) : name;
}

std::string outputName(std::string pattern, const fs::path& input, std::size_t number,
                       const FoundSeries& series) {
    if (pattern.empty() || pattern.find('/') != std::string::npos) {
        throw SettingsError("the name pattern must give a file name, with no slash");
    }
    pattern.resize(pattern.size() - (pattern.ends_with(".apr") ? 4 : 0));
    try {
        const std::string name = fmt::format(
            fmt::runtime(pattern), fmt::arg("name", sourceName(input)),
            fmt::arg("folder", plainAbsolute(sourceLocation(input)).parent_path().filename().string()),
            fmt::arg("number", number), fmt::arg("series", series.number.value_or(0)),
            fmt::arg("series_name", seriesFileName(series)));
        return name + (pattern.find("{series") == std::string::npos ? seriesSuffix(series) : "") + ".apr";
    } catch (const fmt::format_error&) {
        throw SettingsError(
            fmt::format("the name pattern \"{}\" may use only {{name}}, {{folder}}, {{number}}, "
                        "{{series}} and {{series_name}}",
                        pattern));
    }
}

fs::path withSuffix(const fs::path& file, const std::string& suffix) {
    return file.parent_path() / (file.stem().string() + suffix + file.extension().string());
}

/// Where a job has only one output, that must tell which of the source's time points it holds.
fs::path outputWithTimes(const Job& job, const FoundSeries& series) {
    const TimeNumbering numbering = series.timeNumbering.value_or(TimeNumbering());
    const std::set<int> chosen(job.times.begin(), job.times.end());
    if (!chosen.empty() && *chosen.rbegin() >= series.timePoints) {
        // It will fail by itself.
        return job.output;
    }
    const int first = numbering.numberOf(chosen.empty() ? 0 : *chosen.begin());
    const int last = numbering.numberOf(chosen.empty() ? series.timePoints - 1 : *chosen.rbegin());
    // Numbers start at 0 or 1, so a higher one means that earlier time points have been taken away.
    const bool continues = numbering.first > 1;
    if (job.singleFile) {
        return continues ? withSuffix(job.output, fmt::format("_t{:04}-{:04}", first, last)) : job.output;
    }
    const bool mayGrow = job.keepEarlier && series.timeNumbering;
    return first == last && (continues || mayGrow || !chosen.empty()) ? timePointFile(job.output, first)
                                                                      : job.output;
}

std::vector<FoundSeries> seriesOrOne(const BatchInput& input) {
    return input.series.empty() ? std::vector<FoundSeries>(1) : input.series;
}

Job jobFor(Job model, const BatchInput& input, const FoundSeries& series) {
    model.input = input.path;
    model.source.series = series.index ? series.index : model.source.series;
    return model;
}

/// Without its metadata; empty if it does not open.
std::optional<SourceDescription> describeSeries(const fs::path& path, SourceOptions options,
                                                std::optional<int> index) {
    options.series = index;
    try {
        SourceDescription description = openSource(path, options)->description();
        description.metadata.clear();
        return description;
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// Finds the series of inputs, and which of them are one set of files.
class SeriesSearch {
public:
    SeriesSearch(const SourceOptions& options, const SeriesChoice& chosen, const RunControl& control)
        : m_options(options),
          m_chosen(options.series ? std::vector{*options.series} : chosen.value_or(std::vector<int>())),
          m_insists(chosen.has_value()),
          m_control(control) {}

    void addCandidates(std::span<const BatchInput> inputs) {
        for (const BatchInput& input : inputs) {
            m_inputs.insert(plainAbsolute(input.path));
        }
    }

    /// Any thread may call it. Empty if the input is done with, as it has only one series to convert.
    [[nodiscard]] std::optional<SourceDescription> openFirst(BatchInput& input) const {
        m_control.throwIfCancelled();
        const std::optional<int> index = m_chosen.empty() ? std::nullopt : std::optional(m_chosen.front());
        std::optional<SourceDescription> first = describeSeries(input.path, m_options, index);
        if (!first && !index && m_insists) {
            first = describeSeries(input.path, m_options, 0);
        }
        input.series.clear();
        if (!first) {
            for (const int each : m_chosen) {
                input.series.push_back({each, each, {}, 1, {}});
            }
            return std::nullopt;
        }
        input.series = {FoundSeries::of(*first)};
        const bool namesDataset = sourceLocation(input.path) != input.path;
        input.series.front().index = index || namesDataset ? index : input.series.front().index;
        const bool hasMore =
            m_chosen.empty() ? first->series.size() > 1 && !namesDataset : m_chosen.size() > 1;
        return hasMore ? first : std::nullopt;
    }

    void addOthers(BatchInput& input, const SourceDescription& first) {
        const fs::path own = plainAbsolute(input.path);
        if (m_members.contains(own)) {
            return;
        }
        const auto count = static_cast<int>(first.series.size());
        std::vector<int> indices = m_chosen.empty() ? chosenOrAll({}, count, {}, {}) : m_chosen;
        std::erase(indices, first.seriesIndex);
        for (const int index : indices) {
            m_control.throwIfCancelled();
            if (const auto series = describeSeries(input.path, m_options, index); !series) {
                const bool exists = index < count;
                input.series.push_back({index,
                                        exists ? first.seriesNumber(index) : index,
                                        exists ? first.series[index].name : "",
                                        1,
                                        {}});
            } else if (!m_chosen.empty() || !leaveToOwnFiles(*series, own)) {
                input.series.push_back(FoundSeries::of(*series));
            }
        }
        std::ranges::sort(input.series, {}, &FoundSeries::index);
    }

private:
    bool leaveToOwnFiles(const SourceDescription& series, const fs::path& opened) {
        bool isLeft = false;
        for (const fs::path& listed : series.files) {
            const fs::path file = plainAbsolute(listed);
            if (file == opened || !m_inputs.contains(file)) {
                continue;
            }
            if (const auto other = describeSeries(file, m_options, {});
                other && other->seriesIndex == series.seriesIndex &&
                other->series.size() == series.series.size()) {
                m_members.insert(file);
                isLeft = true;
            }
        }
        return isLeft;
    }

    const SourceOptions& m_options;
    std::vector<int> m_chosen;
    bool m_insists;
    const RunControl& m_control;
    std::set<fs::path> m_inputs;
    /// The inputs that convert only their own position, as another one has seen to the rest.
    std::set<fs::path> m_members;
};

/// "name.apr" for "name_t0007.apr", and otherwise empty.
fs::path seriesOutputOf(const fs::path& file) {
    const std::string stem = file.stem().string();
    const std::size_t digits = stem.find_last_not_of("0123456789") + 1;
    if (stem.size() - digits < 4 || !std::string_view(stem).substr(0, digits).ends_with("_t")) {
        return {};
    }
    return file.parent_path() / (stem.substr(0, digits - 2) + file.extension().string());
}

std::set<fs::path> namesWrittenBy(const Job& job) {
    std::set<fs::path> names;
    try {
        for (const OutputFile& output : openJob(job).outputs) {
            names.insert(output.path.filename());
        }
    } catch (const Error&) {
        // It will fail by itself, and write nothing.
        return {};
    }
    return names;
}

} // namespace

std::vector<BatchInput> findBatchInputs(std::span<const fs::path> roots, const RunControl& control,
                                        const std::string& namePattern) {
    std::vector<BatchInput> inputs;
    std::set<fs::path> seen;
    for (const fs::path& root : roots) {
        for (const fs::path& path : findSources(root, control, namePattern)) {
            const fs::path whole = plainAbsolute(path);
            if (!isAprFile(path) && seen.insert(whole).second) {
                inputs.push_back({path, whole.lexically_relative(plainAbsolute(root)).parent_path()});
            }
        }
    }
    return inputs;
}

FoundSeries FoundSeries::of(const SourceDescription& source) {
    FoundSeries series{
        {}, {}, source.series.at(source.seriesIndex).name, source.timePoints, source.timeNumbering};
    if (source.series.size() > 1) {
        series.index = source.seriesIndex;
        series.number = source.seriesNumber(source.seriesIndex);
    }
    return series;
}

void findSeries(std::span<BatchInput> inputs, const SourceOptions& options, const SeriesChoice& chosen,
                std::span<const BatchInput> others, const RunControl& control) {
    SeriesSearch search(options, chosen, control);
    search.addCandidates(inputs);
    search.addCandidates(others);
    std::vector<std::optional<SourceDescription>> firsts(inputs.size());
    tbb::parallel_for(std::size_t{0}, inputs.size(),
                      [&](std::size_t index) { firsts[index] = search.openFirst(inputs[index]); });
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (firsts[index]) {
            search.addOthers(inputs[index], *firsts[index]);
        }
    }
}

std::vector<Job> planBatch(const Job& model, std::span<const BatchInput> inputs, const BatchNaming& naming) {
    std::vector<Job> jobs;
    std::size_t number = 0;
    for (const BatchInput& input : inputs) {
        ++number;
        for (const FoundSeries& series : seriesOrOne(input)) {
            Job& job = jobs.emplace_back(jobFor(model, input, series));
            job.keepOtherData = true;
            job.createFolder = !naming.folder.empty();
            job.output = (job.createFolder ? naming.folder / input.subfolder : folderBeside(input.path)) /
                         outputName(naming.pattern, input.path, number, series);
            job.output = outputWithTimes(job, series);
        }
    }
    return jobs;
}

std::vector<Job> planNamed(const Job& model, const BatchInput& input) {
    std::vector<Job> jobs;
    for (const FoundSeries& series : seriesOrOne(input)) {
        Job& job = jobs.emplace_back(jobFor(model, input, series));
        if (input.series.size() > 1) {
            job.keepOtherData = true;
            job.output = withSuffix(model.output, seriesSuffix(series));
        }
    }
    return jobs;
}

Settings withHeldThresholds(const Job& job, const RunControl& control) {
    const ImageSeries series = openJob(job).series;
    const SeriesThresholds found =
        findThresholds(*makeCpuBackend(), job.settings, series, comfortableBytes, control);
    Settings held = job.settings;
    held.targetRatio.reset();
    for (std::size_t i = 0; i < found.channels.size(); ++i) {
        ThresholdOverrides& fixed = held.channelThresholds[series.channels[i].index];
        fixed.gradient = found.channels[i].thresholds.gradient;
        fixed.scaleFloor = found.channels[i].thresholds.scaleFloor;
        // Giving both thresholds would otherwise turn the guard off.
        held.guard = found.channels[i].thresholds.guard ? found.channels[i].thresholds.guard : held.guard;
    }
    return held;
}

std::vector<std::optional<std::size_t>> findClashes(std::span<const Job> jobs) {
    std::vector<std::optional<std::size_t>> clashes(jobs.size());
    std::map<fs::path, fs::path> realFolders;
    std::map<fs::path, std::size_t> writers;
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        const fs::path output = fs::absolute(jobs[index].output);
        const auto [folder, isNew] = realFolders.try_emplace(output.parent_path());
        if (isNew) {
            std::error_code unreachable;
            folder->second = fs::weakly_canonical(folder->first, unreachable);
            folder->second = unreachable ? folder->first : folder->second;
        }
        if (const auto [writer, isFirst] = writers.try_emplace(folder->second / output.filename(), index);
            !isFirst) {
            clashes[index] = writer->second;
        }
    }
    // Only opening name.tif tells whether it is a time series that clashes with name_t0007.tif.
    std::map<std::size_t, std::set<fs::path>> seriesNames;
    for (const auto& [output, index] : writers) {
        if (const auto series = writers.find(seriesOutputOf(output)); series != writers.end()) {
            const std::size_t other = series->second;
            if (!seriesNames.contains(other)) {
                seriesNames[other] = namesWrittenBy(jobs[other]);
            }
            if (seriesNames[other].contains(output.filename())) {
                clashes[std::max(index, other)] = std::min(index, other);
            }
        }
    }
    return clashes;
}

void checkNoClashes(std::span<const Job> jobs) {
    const auto clashes = findClashes(jobs);
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        if (clashes[index]) {
            const Job& first = jobs[*clashes[index]];
            const Job& second = jobs[index];
            throw SettingsError(fmt::format("{} and {} would both be written to {}; a name pattern with "
                                            "{{folder}}, {{number}} or {{series}} tells them apart",
                                            first.input.string(), second.input.string(),
                                            std::max(first.output, second.output).string()));
        }
    }
}

} // namespace apr
