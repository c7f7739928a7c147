#include "engine/formats/apr/apr_series.h"

#include "engine/base/text.h"
#include "engine/formats/readers/find_sources.h"
#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

#include <mutex>
#include <numeric>
#include <set>
#include <utility>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// The name before `mark` and the number after it, if a name ends so.
std::optional<std::pair<std::string, int>> splitNumber(const std::string& name, std::string_view mark) {
    const std::size_t at = name.rfind(mark);
    const auto number = at == std::string::npos ? std::nullopt : toNumber<int>(name.substr(at + mark.size()));
    return number >= 0 ? std::optional(std::pair{name.substr(0, at), *number}) : std::nullopt;
}

/// Integer values as float32.
class PromotedCells final : public CellList {
public:
    PromotedCells(std::shared_ptr<const CellList> cells, VoxelType type)
        : m_cells(std::move(cells)), m_type(type) {}

    [[nodiscard]] std::uint64_t size() const override { return m_cells->size(); }
    [[nodiscard]] std::uint64_t rowEndCount() const override { return m_cells->rowEndCount(); }
    void readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const override {
        m_cells->readRowEnds(first, out);
    }
    void readColumns(std::uint64_t first, std::span<std::uint16_t> out) const override {
        m_cells->readColumns(first, out);
    }
    void readValues(int channel, std::uint64_t first, std::span<std::byte> out) const override {
        visitVoxelType(m_type, [&]<class Voxel>(Voxel) {
            std::vector<Voxel> values(out.size() / sizeof(float));
            m_cells->readValues(channel, first, std::as_writable_bytes(std::span(values)));
            std::ranges::copy(values, reinterpret_cast<float*>(out.data()));
        });
    }

private:
    std::shared_ptr<const CellList> m_cells;
    VoxelType m_type;
};

/// The time points that a series should have: those of its files' sources, and those in between.
class ExpectedTimes {
public:
    void add(int number, const std::optional<AprOrigin>& origin) {
        m_present.insert(number);
        const TimeNumbering own = origin ? origin->timeNumbering.value_or(TimeNumbering()) : TimeNumbering();
        // A file that was renamed, or is a source's only one, says nothing of its neighbours.
        if (origin && origin->timePoints > 1 && own.step > 0 && origin->times.size() == 1 &&
            own.first + std::int64_t{own.step} * origin->times.front() == number) {
            const std::int64_t last = own.first + std::int64_t{own.step} * (origin->timePoints - 1);
            m_ends.insert({own.first, static_cast<int>(std::clamp<std::int64_t>(last, number, INT_MAX))});
            m_step = std::gcd(m_step, own.step);
        }
    }

    /// Places the present ones among all that are expected.
    void describe(AprOrigin& origin) const {
        std::set<int> known = m_ends;
        known.insert(m_present.begin(), m_present.end());
        TimeNumbering numbering{*known.begin(), m_step};
        for (const int number : known) {
            numbering.step = std::gcd(numbering.step, number - numbering.first);
        }
        // Two or three numbers alone are too few to show a step.
        constexpr std::size_t fewestForStep = 4;
        numbering.step = m_step == 0 && known.size() < fewestForStep ? 1 : numbering.step;
        origin.timeNumbering = numbering;
        origin.timePoints = std::min(numbering.timeOf(*known.rbegin()), INT_MAX - 1) + 1;
        origin.times.clear();
        for (const int number : m_present) {
            origin.times.push_back(numbering.timeOf(number));
        }
    }

private:
    std::set<int> m_present;
    std::set<int> m_ends;
    int m_step = 0;
};

/// Such as "time points 3, 7-9 are missing"; empty if none is.
std::string missingTimesText(const AprOrigin& origin) {
    constexpr int mostGaps = 20;
    const TimeNumbering numbering = origin.timeNumbering.value_or(TimeNumbering());
    std::string list;
    int next = 0;
    int gaps = 0;
    for (std::size_t i = 0; i <= origin.times.size(); ++i) {
        const int present = i < origin.times.size() ? origin.times[i] : origin.timePoints;
        if (present > next && ++gaps <= mostGaps) {
            list += fmt::format("{}{}", list.empty() ? "" : ", ", numbering.numberOf(next));
            list += present > next + 1 ? fmt::format("-{}", numbering.numberOf(present - 1)) : "";
        }
        next = present + (i < origin.times.size() ? 1 : 0);
    }
    const bool one = origin.timePoints - std::ssize(origin.times) == 1;
    return list.empty() ? ""
                        : fmt::format("time point{} {}{} {} missing", one ? "" : "s", list,
                                      gaps > mostGaps ? " and more" : "", one ? "is" : "are");
}

class AprSeries final : public AprImage {
public:
    AprSeries(const fs::path& path, std::span<const SeriesFiles> all, int index, const RunControl& control)
        : m_files(all[index]), m_last(std::make_shared<AprFile>(m_files.files.front())) {
        m_description = m_last->description();
        m_facts = m_last->facts();
        m_description.path = path;
        m_description.files = m_files.files;
        m_description.seriesIndex = index;
        m_description.series.clear();
        for (const SeriesFiles& each : all) {
            m_description.series.push_back({all.size() > 1 ? readers::plainText(each.name) : "", {}});
        }
        if (!m_files.numbers.empty() && m_description.timePoints == 1) {
            joinTimePoints(control);
        } else if (m_files.files.size() > 1) {
            throw InputError(m_files.files.front(),
                             "it holds several time points, so it is not one of a series");
        }
    }

    [[nodiscard]] const SourceDescription& description() const override { return m_description; }
    [[nodiscard]] const AprFacts& facts() const override { return m_facts; }
    [[nodiscard]] const std::string& gaps() const { return m_gaps; }
    [[nodiscard]] fs::path fileAt(int time) const override { return m_files.files[indexOf(time)]; }
    [[nodiscard]] bool shareParticles(int channel, int otherChannel) const override {
        return open(0)->shareParticles(channel, otherChannel);
    }

    [[nodiscard]] bool treeHasValues(int channel, int time) const override {
        return open(indexOf(time))->treeHasValues(channel, timeInFile(time));
    }

    [[nodiscard]] ParticleSet particles(int channel, int time) const override {
        ParticleSet set = open(indexOf(time))->particles(channel, timeInFile(time));
        if (set.type != m_description.type) {
            set.particles = std::make_shared<PromotedCells>(set.particles, set.type);
            set.tree = set.tree ? std::make_shared<PromotedCells>(set.tree, set.type) : nullptr;
            set.type = m_description.type;
        }
        return set;
    }

private:
    [[nodiscard]] std::size_t indexOf(int time) const {
        if (time < 0 || time >= m_description.timePoints) {
            throw SettingsError(m_description.path, fmt::format("it has no time point {}", time));
        }
        return m_files.files.size() > 1 ? time : 0;
    }

    [[nodiscard]] int timeInFile(int time) const { return m_files.files.size() > 1 ? 0 : time; }

    /// Only one file is kept open, since a series may have more than a process may open.
    [[nodiscard]] std::shared_ptr<const AprFile> open(std::size_t index) const {
        const fs::path& path = m_files.files[index];
        std::unique_lock lock(m_mutex);
        std::shared_ptr<const AprFile> file = m_last;
        // HDF5's turn is never awaited with the lock held, because a caller may already have that turn.
        lock.unlock();
        if (file->description().path == path) {
            return file;
        }
        file = std::make_shared<AprFile>(path);
        const SourceDescription& found = file->description();
        const auto source = [](const AprFacts& facts) {
            const AprOrigin origin = facts.origin.value_or(AprOrigin());
            return std::pair{origin.channels, origin.region};
        };
        if (found.shape != m_description.shape || found.channelCount() != m_description.channelCount() ||
            found.timePoints != 1 || source(file->facts()) != source(m_facts)) {
            throw InputError(path,
                             fmt::format("it differs from {} in its size, region or channels, so the two "
                                         "are not of one series",
                                         m_files.files.front().filename().string()));
        }
        lock.lock();
        const std::shared_ptr<const AprFile> previous = std::exchange(m_last, file);
        lock.unlock();
        return file;
    }

    void joinTimePoints(const RunControl& control) {
        const std::size_t count = m_files.files.size();
        ExpectedTimes expected;
        m_facts.fileBytes = 0;
        for (std::size_t index = 0; index < count; ++index) {
            control.advance(static_cast<double>(index) / static_cast<double>(count));
            if (index > 0 && m_files.numbers[index] == m_files.numbers[index - 1]) {
                throw InputError(m_files.files[index],
                                 "it has the same number as " + m_files.files[index - 1].filename().string());
            }
            const std::shared_ptr<const AprFile> file = open(index);
            expected.add(m_files.numbers[index], file->facts().origin);
            addFacts(file->facts(), index);
            if (file->description().type != m_description.type) {
                m_description.type = VoxelType::Float32;
            }
        }
        AprOrigin origin = m_facts.origin.value_or(AprOrigin());
        expected.describe(origin);
        if (const std::string missing = missingTimesText(origin); !missing.empty()) {
            m_gaps = fmt::format("in {}, {}", readers::plainText(m_files.name), missing);
            m_description.notes.emplace_back(fmt::format("The series is incomplete: {}.", m_gaps));
        }
        m_description.name = m_files.name;
        m_description.format = count > 1 ? "APR, a file for each time point" : "APR";
        m_description.sourceType = voxelTypeName(m_description.type);
        m_description.timePoints = static_cast<int>(count);
        m_description.timeIntervalSeconds = intervalBetween(origin.times, m_description.timeIntervalSeconds);
        if (m_facts.origin) {
            m_facts.origin = std::move(origin);
        }
    }

    /// The series has a measured error only if every file has one.
    void addFacts(const AprFacts& facts, std::size_t earlierFiles) {
        m_facts.fileBytes += facts.fileBytes;
        m_facts.measuredErrors.resize(std::min(m_facts.measuredErrors.size(), facts.measuredErrors.size()));
        for (std::size_t channel = 0; earlierFiles > 0 && channel < m_facts.measuredErrors.size();
             ++channel) {
            m_facts.measuredErrors[channel].add(facts.measuredErrors[channel]);
        }
    }

    SeriesFiles m_files;
    SourceDescription m_description;
    AprFacts m_facts;
    std::string m_gaps;
    mutable std::mutex m_mutex;
    mutable std::shared_ptr<const AprFile> m_last;
};

bool holds(const SeriesFiles& series, const fs::path& file) {
    return std::ranges::count(series.files, file) > 0;
}

/// Empty unless the file can be read and its source has several series.
fs::path sourceOfPosition(const fs::path& file) {
    try {
        const std::optional<AprOrigin> origin = AprFile(file).facts().origin;
        return origin && origin->seriesCount > 1 ? origin->path : fs::path();
    } catch (const InputError&) {
        return {};
    }
}

} // namespace

std::vector<fs::path> aprFilesIn(const fs::path& folder) {
    try {
        return readers::listFolder(folder).visible([](const fs::path& file) {
            return isAprFile(file) && !splitNumber(file.stem().string(), ".earlier");
        });
    } catch (const fs::filesystem_error& error) {
        throw InputError(folder, "the folder cannot be listed: " + error.code().message());
    }
}

bool isAprFolder(const fs::path& path) {
    try {
        if (!fs::is_directory(path) || readers::formatOfStore(path) != nullptr) {
            return false;
        }
        const readers::FolderListing listing = readers::listFolder(path);
        return !listing.visible(isAprFile).empty() && sourcesIn(path, listing).empty();
    } catch (const fs::filesystem_error&) {
        return false;
    }
}

std::vector<SeriesFiles> groupIntoSeries(std::span<const fs::path> files) {
    std::vector<SeriesFiles> all;
    std::map<fs::path, std::size_t> places;
    std::map<std::size_t, std::multimap<int, fs::path>> numbered;
    for (const fs::path& file : files) {
        const auto parts = splitNumber(file.stem().string(), "_t");
        if (!parts) {
            all.push_back({file.stem().string(), {file}, {}});
            continue;
        }
        const auto [place, isNew] = places.try_emplace(file.parent_path() / parts->first, all.size());
        if (isNew) {
            all.push_back({parts->first, {}, {}});
        }
        numbered[place->second].emplace(parts->second, file);
    }
    for (const auto& [place, members] : numbered) {
        for (const auto& [number, file] : members) {
            all[place].numbers.push_back(number);
            all[place].files.push_back(file);
        }
    }
    return all;
}

std::vector<SeriesFiles> seriesAt(const fs::path& path) {
    std::error_code missing;
    if (fs::is_directory(path, missing)) {
        std::vector<SeriesFiles> all = groupIntoSeries(aprFilesIn(path));
        return all.empty() ? throw InputError(path, "the folder holds no .apr files") : all;
    }
    const fs::path source = sourceOfPosition(path);
    std::vector<SeriesFiles> all;
    if (fs::exists(path, missing) && (!source.empty() || splitNumber(path.stem().string(), "_t"))) {
        all = groupIntoSeries(aprFilesIn(path.parent_path()));
    }
    if (std::ranges::none_of(all, [&](const SeriesFiles& series) { return holds(series, path); })) {
        return {{path.stem().string(), {path}, {}}};
    }
    std::erase_if(all, [&](const SeriesFiles& series) {
        return !holds(series, path) && (source.empty() || sourceOfPosition(series.files.front()) != source);
    });
    return all;
}

OpenedSeries openAprSeries(const fs::path& path, std::span<const SeriesFiles> all, std::optional<int> index,
                           const RunControl& control) {
    const auto own =
        std::ranges::find_if(all, [&](const SeriesFiles& series) { return holds(series, path); });
    const int chosen = index.value_or(own == all.end() ? 0 : static_cast<int>(own - all.begin()));
    std::ignore = chosenOrAll({chosen}, static_cast<int>(all.size()), "series", path.string());
    const auto series = std::make_shared<const AprSeries>(path, all, chosen, control);
    return {series, series->gaps()};
}

} // namespace apr
