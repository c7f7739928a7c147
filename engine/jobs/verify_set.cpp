#include "engine/jobs/verify_set.h"

#include "engine/base/text.h"
#include "engine/compute/pipeline/grid.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/apr_series.h"
#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/jobs/opened_job.h"
#include "engine/jobs/verify/original.h"

#include <fmt/format.h>

#include <set>

namespace apr {
namespace {

namespace fs = std::filesystem;

struct Member {
    fs::path path;
    /// Empty if it does not open, or LibAPR wrote it.
    std::optional<AprOrigin> origin;
    /// It does not open or it names the source, so that its failure is a fault.
    bool mustPass = false;
    bool isChecked = false;
};

void addFilesBelow(const fs::path& path, std::vector<fs::path>& files) {
    if (std::error_code missing; !fs::is_directory(path, missing)) {
        files.push_back(path);
        return;
    }
    std::ranges::copy(aprFilesIn(path), std::back_inserter(files));
    for (const fs::path& folder : readers::listFolder(path).folders) {
        if (!readers::isHidden(folder) && !fs::is_symlink(folder) &&
            readers::formatOfStore(folder) == nullptr) {
            addFilesBelow(folder, files);
        }
    }
}

std::vector<fs::path> filesAt(std::span<const fs::path> paths) {
    std::vector<fs::path> files;
    for (const fs::path& path : paths) {
        addFilesBelow(path, files);
    }
    return files.empty() ? throw InputError(paths.front(), "the folder holds no .apr files") : files;
}

/// Whether the boxes together hold every voxel of `wanted`.
bool cover(std::span<const Box> boxes, const Box& wanted) {
    const auto first =
        std::ranges::find_if(boxes, [&](const Box& box) { return !intersection(box, wanted).empty(); });
    if (wanted.empty() || first == boxes.end()) {
        return wanted.empty();
    }
    const Box part = intersection(*first, wanted);
    Box rest = wanted;
    for (Range Box::* axis : {&Box::z, &Box::y, &Box::x}) {
        Box before = rest;
        Box after = rest;
        (before.*axis).end = (part.*axis).begin;
        (after.*axis).begin = (part.*axis).end;
        if (!cover({first + 1, boxes.end()}, before) || !cover({first + 1, boxes.end()}, after)) {
            return false;
        }
        rest.*axis = part.*axis;
    }
    return true;
}

/// The parts of one series that verified files hold.
class Coverage {
public:
    explicit Coverage(const SourceDescription& source)
        : m_source(source),
          m_boxes(source.channels.size(), std::vector<std::vector<Box>>(source.timePoints)) {}

    void add(const Original& original) {
        for (const int channel : original.origin.channels) {
            for (const int time : original.origin.times) {
                m_boxes[channel][time].push_back(original.series.region);
            }
        }
    }

    /// A clause for each kind of gap.
    [[nodiscard]] std::vector<std::string> gaps() const {
        // By the channels that are lacking, and whether some of their voxels are there.
        std::map<std::pair<std::vector<int>, bool>, std::vector<int>> times;
        for (int time = 0; time < m_source.timePoints; ++time) {
            std::vector<int> lacking;
            bool partly = false;
            for (int channel = 0; channel < m_source.channelCount(); ++channel) {
                if (!cover(m_boxes[channel][time], Box::whole(m_source.shape))) {
                    lacking.push_back(channel);
                    partly = partly || !m_boxes[channel][time].empty();
                }
            }
            if (!lacking.empty()) {
                times[{lacking, partly}].push_back(m_source.timeNumber(time));
            }
        }
        std::vector<std::string> clauses;
        for (const auto& [kind, numbers] : times) {
            const auto& [channels, partly] = kind;
            std::string what = m_source.timePoints > 1 ? listOf("time point", numbers) : "the image";
            what = channels.size() < m_source.channels.size() ? listOf("channel", channels) + " of " + what
                                                              : what;
            clauses.push_back((partly ? "only a crop is here of " : "no intact file holds ") + what);
        }
        return clauses;
    }

private:
    static std::string listOf(std::string_view what, const std::vector<int>& numbers) {
        return fmt::format("{}{} {}", what, numbers.size() > 1 ? "s" : "", indexListText(numbers));
    }

    const SourceDescription& m_source;
    /// By channel and time point.
    std::vector<std::vector<std::vector<Box>>> m_boxes;
};

class SetCheck {
public:
    SetCheck(std::span<const fs::path> files, const VerifyOptions& options, const RunControl& control)
        : m_options(options), m_control(control) {
        // Each file says for itself what it holds.
        m_options.source = {};
        for (const fs::path& file : files) {
            control.throwIfCancelled();
            const std::optional<AprFacts> facts = factsOf(file);
            m_members.push_back({file, facts ? facts->origin : std::nullopt, !facts});
        }
    }

    void compareWith(const fs::path& path, const SourceOptions& asked) {
        report.source = path;
        SourceOptions options = optionsAsConverted(markFilesOf(path), asked);
        // The planes that a partial reading leaves out are not here.
        options.acceptPartial = asked.acceptPartial;
        const bool onlyOne = asked.series || sourceLocation(path) != path;
        options.series = onlyOne ? asked.series : 0;
        const std::shared_ptr<const ImageSource> first = openSource(path, options);
        const SourceDescription& listed = first->description();
        report.series = onlyOne ? 1 : static_cast<int>(listed.series.size());
        compareSeries(*first, options);
        for (int index = 1; index < report.series; ++index) {
            options.series = index;
            try {
                compareSeries(*openSource(path, options), options);
            } catch (const InputError& error) {
                report.faults.push_back(error.message());
            }
        }
        checkRestOfSource();
    }

    void compareWith(const ImageSource& image) {
        report.source = image.description().path;
        report.series = 1;
        compareSeries(image, {});
        checkRestOfSource();
    }

    void checkAllAlone() {
        for (Member& member : m_members) {
            member.mustPass = true;
        }
        checkRestAlone();
    }

    /// Positions that have a file each in their source name different paths, but in one folder.
    void findMissingSeries() {
        std::map<std::pair<fs::path, int>, std::map<fs::path, std::set<int>>> found;
        for (const Member& member : m_members) {
            if (const auto& origin = member.origin;
                origin && origin->seriesCount > 1 && origin->seriesCount <= readers::limits::series) {
                found[{origin->path.parent_path(), origin->seriesCount}][origin->path].insert(
                    origin->options.series.value_or(0));
            }
        }
        for (const auto& [kind, sources] : found) {
            std::set<int> lone;
            for (const auto& [path, present] : sources) {
                lone.insert(present.begin(), present.size() == 1 ? present.end() : present.begin());
            }
            for (const auto& [path, present] : sources) {
                std::vector<int> missing = chosenOrAll({}, kind.second, {}, {});
                std::erase_if(missing,
                              [&](int each) { return present.contains(each) || lone.contains(each); });
                if (!missing.empty()) {
                    report.faults.emplace_back("no file holds its series " + indexListText(missing),
                                               Remedy::None, path);
                }
            }
        }
    }

    SetReport report;

private:
    /// Those that record its path or, if it has moved, its name. Returns what the first records.
    std::optional<AprOrigin> markFilesOf(const fs::path& source) {
        std::map<fs::path, bool> isSource;
        for (const Member& member : m_members) {
            if (std::error_code missing; member.origin && !isSource.contains(member.origin->path)) {
                isSource[member.origin->path] =
                    fs::equivalent(sourceLocation(member.origin->path), sourceLocation(source), missing);
            }
        }
        if (std::ranges::none_of(isSource, [](const auto& entry) { return entry.second; })) {
            for (auto& [path, matches] : isSource) {
                matches = sourceName(path) == sourceName(source);
            }
        }
        std::optional<AprOrigin> first;
        for (Member& member : m_members) {
            if (member.origin && isSource[member.origin->path]) {
                member.mustPass = true;
                first = first ? first : member.origin;
            }
        }
        return first;
    }

    static bool mayBeOf(const Member& member, const SourceDescription& source) {
        if (!member.origin) {
            return !member.mustPass;
        }
        const AprOrigin& origin = *member.origin;
        const bool sameSeries = origin.seriesNumber
                                    ? origin.seriesNumber == source.seriesNumber(source.seriesIndex)
                                    : origin.options.series == source.seriesIndex;
        // The raw data of earlier nights may be gone.
        const auto isThere = [&](int time) { return time >= 0 && time < source.timePoints; };
        return sameSeries &&
               (!origin.timeNumbering || std::ranges::all_of(timesInSource(origin, source), isThere));
    }

    void compareSeries(const ImageSource& source, const SourceOptions& options) {
        const SourceDescription& description = source.description();
        const SourceStamp stamp(description, options);
        report.channels = std::max(report.channels, description.channelCount());
        report.timePoints = std::max(report.timePoints, description.timePoints);
        Coverage coverage(description);
        // Files that name another source may still be of this one, if it was renamed or is one of a set.
        for (const bool named : {true, false}) {
            if (!named && coverage.gaps().empty()) {
                break;
            }
            for (Member& member : m_members) {
                if (!member.isChecked && member.mustPass == named && mayBeOf(member, description) &&
                    check(member, &source)) {
                    coverage.add(originalOf(AprFile(member.path), source));
                }
            }
        }
        const std::string which =
            description.series.size() > 1
                ? fmt::format("in series {}, ", description.seriesNumber(description.seriesIndex))
                : "";
        for (const std::string& gap : coverage.gaps()) {
            report.faults.emplace_back(which + gap, Remedy::None, description.path);
        }
        for (const Message& note : description.notes) {
            addNote({"Note on the source: " + note.text(), note.remedy});
        }
        for (const std::string& part : description.leftOut) {
            addNote({"The source holds more than its voxels, which no .apr file keeps: " + part});
        }
        stamp.throwIfChanged();
    }

    void addNote(const Message& note) {
        if (std::ranges::count(report.notes, note) == 0) {
            report.notes.push_back(note);
        }
    }

    /// Returns whether the file is intact and, with a source, belongs to it.
    bool check(Member& member, const ImageSource* source) {
        const auto count = static_cast<int>(m_members.size());
        const VerifyReport found =
            verifyApr(member.path, source, m_options, partOf(m_control, m_checked, count));
        const bool belongs = found.passed() || !found.channels.empty();
        if (!belongs && !member.mustPass) {
            return false;
        }
        member.isChecked = true;
        ++m_checked;
        report.files += found.passed() ? 1 : 0;
        if (!found.passed()) {
            report.faults.emplace_back(found.fault);
        }
        for (const ChannelVerdict& channel : found.verdict()) {
            const auto known = std::ranges::find(report.verdict, channel.channel, &ChannelVerdict::channel);
            known == report.verdict.end() ? report.verdict.push_back(channel)
                                          : known->error.add(channel.error);
        }
        return belongs;
    }

    void checkRestAlone() {
        for (Member& member : m_members) {
            if (member.mustPass && !member.isChecked) {
                check(member, nullptr);
            }
        }
    }

    void checkRestOfSource() {
        // What is left has no source any more, by which to count lost places.
        m_options.maxLost.reset();
        checkRestAlone();
        if (const auto others = std::ranges::count(m_members, false, &Member::isChecked); others > 0) {
            report.notes.emplace_back(fmt::format("Files of other sources were not checked: {}.", others));
        }
    }

    VerifyOptions m_options;
    const RunControl& m_control;
    std::vector<Member> m_members;
    int m_checked = 0;
};

void findMissingTimePoints(std::span<const fs::path> files, SetReport& report, const RunControl& control) {
    for (const SeriesFiles& series : groupIntoSeries(files)) {
        const fs::path folder = series.files.front().parent_path();
        try {
            if (const std::string gaps = openAprSeries(folder, {&series, 1}, 0, {control.stop, {}}).gaps;
                !gaps.empty()) {
                report.faults.emplace_back(gaps, Remedy::None, folder);
            }
        } catch (const AprFileError&) {
            // It has been reported as damaged.
            continue;
        } catch (const InputError& error) {
            report.notes.push_back(error.message());
        }
    }
}

std::string countOf(std::size_t count, std::string_view what) {
    return fmt::format("{} {}{}", count, what, count == 1 ? "" : "s");
}

} // namespace

std::string SetReport::summary() const {
    if (!passed()) {
        return fmt::format("Verification failed, with {}. Keep the raw data.",
                           countOf(faults.size(), "fault"));
    }
    if (source.empty()) {
        return fmt::format("{} checked and intact, but not compared with a source.", countOf(files, "file"));
    }
    return fmt::format("All of {} is here and intact ({} series, {}, {}, in {}): {}.", source.string(),
                       series, countOf(channels, "channel"), countOf(timePoints, "time point"),
                       countOf(files, "file"), verdictText(verdict));
}

SetReport verifySet(std::span<const fs::path> paths, const fs::path& source, const VerifyOptions& options,
                    const RunControl& control) {
    const std::vector<fs::path> files = filesAt(paths);
    SetCheck check(files, options, control);
    if (!source.empty()) {
        check.compareWith(source, options.source.options);
        return check.report;
    }
    check.checkAllAlone();
    if (std::ranges::all_of(paths, [](const fs::path& path) { return fs::is_directory(path); })) {
        findMissingTimePoints(files, check.report, control);
        check.findMissingSeries();
    }
    return check.report;
}

SetReport verifySet(std::span<const fs::path> paths, const ImageSource& source, const VerifyOptions& options,
                    const RunControl& control) {
    SetCheck check(filesAt(paths), options, control);
    check.compareWith(source);
    return check.report;
}

fs::path recordedSourceOf(std::span<const fs::path> paths) {
    std::set<fs::path> sources;
    for (const fs::path& file : filesAt(paths)) {
        if (const std::optional<AprFacts> facts = factsOf(file)) {
            sources.insert(facts->origin.value_or(AprOrigin()).path);
        }
    }
    std::error_code missing;
    return sources.size() == 1 && fs::exists(sourceLocation(*sources.begin()), missing) ? *sources.begin()
                                                                                        : fs::path();
}

} // namespace apr
