#include "engine/formats/apr/apr_file.h"

#include "engine/base/geometry.h"
#include "engine/base/voxel_type.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/apr/libapr_attributes.h"
#include "engine/formats/apr/quantization.h"
#include "engine/formats/apr/source_metadata.h"
#include "engine/formats/apr/stored_dataset.h"
#include "engine/formats/apr/studio_attribute.h"
#include "engine/formats/hdf5/handle.h"
#include "engine/formats/hdf5/objects.h"

#include <fmt/format.h>

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace apr {
namespace {

/// Where one channel is stored.
struct StoredChannel {
    /// The full name of its group at each time point.
    std::vector<std::string> groups;
    std::string dataset;
    /// Tells it from the other channels, by whatever differs.
    std::string label;
};

/// What a file holds, found as LibAPR's readers find it: each series of groups and each dataset of values in
/// them is a channel.
struct AprContents {
    /// At least one, and all with the same number of time points.
    std::vector<StoredChannel> channels;
    /// Float32 unless all channels are uint8, or all uint16.
    VoxelType type = VoxelType::Float32;
    std::vector<std::string> notes;
};

/// Full group names by time point.
using GroupSeries = std::map<std::uint64_t, std::string>;

/// A group's name is that of its series with the time point appended, unless that is 0.
std::map<std::string, GroupSeries> findSeries(hid_t file, const std::string& fileName) {
    std::map<std::string, GroupSeries> series;
    const hdf5::Handle root = hdf5::own(H5Gopen2, file, layout::rootGroup, H5P_DEFAULT);
    for (const std::string& name : hdf5::memberNames(root)) {
        const hdf5::Handle group = hdf5::own(H5Gopen2, root, name.c_str(), H5P_DEFAULT);
        if (!hdf5::exists(group, layout::columnsDataset) && hdf5::exists(group, "map_level")) {
            throw AprFileError(fileName,
                               "it has the old map layout of LibAPR 1; open it in pyapr and save it "
                               "again to upgrade it");
        }
        const std::uint64_t time = hdf5::readUnsigned(group, "time_steps");
        const std::string suffix = std::to_string(time);
        const bool numbered = time > 0 && name.ends_with(suffix);
        series[name.substr(0, name.size() - (numbered ? suffix.size() : 0))][time] =
            layout::rootGroup + ("/" + name);
    }
    return series;
}

/// Ours first, and "particles_c2" before "particles_c10".
std::vector<std::string> valueDatasets(hid_t file, const std::string& group) {
    std::vector<std::string> names = hdf5::memberNames(hdf5::own(H5Gopen2, file, group.c_str(), H5P_DEFAULT));
    std::erase_if(names, [](const std::string& name) {
        return name == layout::columnsDataset || name == layout::rowEndsDataset ||
               name == layout::treeGroup || name.starts_with("map_");
    });
    const auto order = [](const std::string& name) {
        const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
        return std::tuple(!name.starts_with(layout::valuesDataset(0)), stem, name.size(), name);
    };
    std::ranges::sort(names, {}, order);
    return names;
}

VoxelType storedType(hid_t file, const StoredChannel& channel) {
    const std::string path = channel.groups.front() + "/" + channel.dataset;
    const hdf5::Handle type = hdf5::own(H5Dget_type, hdf5::own(H5Dopen2, file, path.c_str(), H5P_DEFAULT));
    if (H5Tget_class(type) != H5T_INTEGER || H5Tget_sign(type) != H5T_SGN_NONE || H5Tget_size(type) > 2) {
        return VoxelType::Float32;
    }
    return H5Tget_size(type) == 1 ? VoxelType::UInt8 : VoxelType::UInt16;
}

/// Throws hdf5::Failure for a damaged file, and AprFileError for one of a kind that cannot be read.
AprContents findContents(hid_t file, const std::string& fileName) {
    if (!hdf5::exists(file, layout::rootGroup)) {
        throw AprFileError(fileName, "it is an HDF5 file but not an .apr file");
    }
    AprContents contents;
    const auto byName = findSeries(file, fileName);
    std::vector<std::pair<std::string, GroupSeries>> allSeries(byName.begin(), byName.end());
    std::ranges::stable_partition(allSeries, [](const auto& series) { return series.first == "t"; });
    for (const auto& [name, series] : allSeries) {
        std::vector<std::string> groups;
        for (const auto& entry : series) {
            groups.push_back(entry.second);
        }
        if (!contents.channels.empty() && groups.size() != contents.channels.front().groups.size()) {
            contents.notes.push_back("Skipped " + groups.front() +
                                     ", which has another number of time points.");
            continue;
        }
        for (const std::string& dataset : valueDatasets(file, groups.front())) {
            contents.channels.push_back(
                {groups, dataset, allSeries.size() > 1 ? name + "/" + dataset : dataset});
        }
    }
    if (contents.channels.empty()) {
        throw AprFileError(fileName, "it holds no particle values");
    }
    std::set<VoxelType> types;
    for (const StoredChannel& channel : contents.channels) {
        types.insert(storedType(file, channel));
    }
    contents.type = types.size() == 1 ? *types.begin() : VoxelType::Float32;
    return contents;
}

/// The particles or the tree in one group of a file, with one channel. Throws AprFileError.
class StoredCells final : public CompressedCells {
public:
    /// `valuesName` may be empty.
    StoredCells(const std::shared_ptr<StoredFile>& file, const std::string& group,
                const std::string& valuesName, VoxelType type, std::optional<Quantization> quantization);

    /// Whether the datasets have the lengths that `shape` calls for. It decodes, so it is not for HDF5's
    /// turn.
    void checkLengths(const std::string& fileName, Shape shape, bool tree) const;

    [[nodiscard]] std::uint64_t size() const override { return m_columns.size(); }
    [[nodiscard]] std::uint64_t rowEndCount() const override { return m_rowEnds.size(); }
    void readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const override;
    void readColumns(std::uint64_t first, std::span<std::uint16_t> out) const override;
    void readValues(int channel, std::uint64_t first, std::span<std::byte> out) const override;
    void prefetchColumns(std::span<const CellInterval> cells) const override { m_columns.prefetch(cells); }
    void prefetchValues(std::span<const CellInterval> cells) const override {
        m_values.value().prefetch(cells);
    }

private:
    std::string m_group;
    StoredDataset m_rowEnds;
    StoredDataset m_columns;
    std::optional<StoredDataset> m_values;
    std::optional<Quantization> m_quantization;
};

StoredCells::StoredCells(const std::shared_ptr<StoredFile>& file, const std::string& group,
                         const std::string& valuesName, VoxelType type,
                         std::optional<Quantization> quantization)
    : m_group(group),
      m_rowEnds(file, group + "/" + layout::rowEndsDataset, H5T_NATIVE_UINT64),
      m_columns(file, group + "/" + layout::columnsDataset, H5T_NATIVE_UINT16),
      m_quantization(std::move(quantization)) {
    if (!valuesName.empty()) {
        m_values.emplace(file, group + "/" + valuesName, hdf5::nativeType(type));
    }
}

void StoredCells::checkLengths(const std::string& fileName, Shape shape, bool tree) const {
    const Levels levels(shape);
    const std::uint64_t rows = layout::firstRow(levels, layout::storedLevels(levels, tree).end, tree);
    if (m_rowEnds.size() != rows + 1) {
        throwDamaged(fileName, "the rows of " + m_group + " do not fit the size of the image");
    }
    const auto rowEnd = [this](std::uint64_t row) {
        std::uint64_t end = 0;
        m_rowEnds.read(row, std::as_writable_bytes(std::span(&end, 1)));
        return end;
    };
    if (rowEnd(0) != 0 || rowEnd(rows) != m_columns.size() ||
        (m_values && m_values->size() != m_columns.size())) {
        throwDamaged(fileName, "the datasets of " + m_group + " disagree on the number of particles");
    }
}

void StoredCells::readRowEnds(std::uint64_t first, std::span<std::uint64_t> out) const {
    m_rowEnds.read(first, std::as_writable_bytes(out));
}

void StoredCells::readColumns(std::uint64_t first, std::span<std::uint16_t> out) const {
    m_columns.read(first, std::as_writable_bytes(out));
}

void StoredCells::readValues(int /*channel*/, std::uint64_t first, std::span<std::byte> out) const {
    m_values.value().read(first, out);
    if (m_quantization) {
        m_quantization->decodeAll(out);
    }
}

namespace fs = std::filesystem;

std::shared_ptr<StoredFile> openAprFile(const fs::path& path, std::size_t cacheBytes, ReadPattern pattern) {
    return hdf5::explainFailure<AprFileError>(
        {"it cannot be opened as an .apr file", Remedy::None, path}, [&] {
            try {
                return std::make_shared<StoredFile>(path.string(), hdf5::openFile(path), cacheBytes, pattern);
            } catch (const ReadFailure& failure) {
                throw hdf5::Failure(failure.what());
            }
        });
}

/// What the attributes of a time point's group say about its datasets.
struct GroupFacts {
    Shape shape;
    std::uint64_t particleCount = 0;
    bool hasTree = false;
    std::optional<Quantization> quantization;
};

GroupFacts readGroupFacts(hid_t group) {
    return {readShape(group), hdf5::readUnsigned(group, "total_number_particles"),
            hdf5::exists(group, layout::treeGroup + std::string("/") + layout::columnsDataset),
            readQuantization(group)};
}

} // namespace

struct AprFile::State {
    std::shared_ptr<StoredFile> file;
    AprContents contents;
    SourceDescription description;
    AprFacts facts;
    std::optional<StudioAttribute> studio;
    GroupFacts firstGroup;
    /// Not HDF5's turn, which a writer may hold for a while.
    mutable std::mutex openedMutex;
    /// By channel and time point, since opening their datasets takes as long as reading a plane.
    mutable std::map<std::pair<int, int>, ParticleSet> opened;

    template <class Work>
    auto explainFailure(Work&& work) const {
        return hdf5::explainFailure<AprFileError>(damaged(file->name), work);
    }

    [[nodiscard]] const std::string& groupName(int channel, int time) const {
        if (!Range{0, description.channelCount()}.contains(channel) ||
            !Range{0, description.timePoints}.contains(time)) {
            throw SettingsError(
                file->name, fmt::format("it has no channel {} at time point {}; it has {} and {} of them",
                                        channel, time, description.channelCount(), description.timePoints));
        }
        return contents.channels[channel].groups[time];
    }

    [[nodiscard]] hdf5::Handle group(int channel, int time) const {
        return hdf5::own(H5Gopen2, file->handle, groupName(channel, time).c_str(), H5P_DEFAULT);
    }

    [[nodiscard]] GroupFacts factsOfGroup(int channel, int time) const {
        GroupFacts stated = firstGroup;
        if (groupName(channel, time) != groupName(0, 0)) {
            const auto turn = hdf5::takeTurn();
            stated = explainFailure([&] { return readGroupFacts(group(channel, time)); });
        }
        if (stated.quantization && description.type != VoxelType::UInt16) {
            throw AprFileError(file->name, "it has quantized values that are not uint16");
        }
        return stated;
    }

    [[nodiscard]] bool treeHasValues(int channel, int time) const {
        const std::string& name = groupName(channel, time);
        return facts.checksums.contains(
            fmt::format("{}/{}/{}", name, layout::treeGroup, contents.channels[channel].dataset));
    }

    /// Gives up the `turn` before it decodes anything.
    ParticleSet open(int channel, int time, std::unique_lock<std::recursive_mutex> turn) const {
        const std::string& name = groupName(channel, time);
        const std::string& dataset = contents.channels[channel].dataset;
        const GroupFacts stated = factsOfGroup(channel, time);
        if (stated.shape != description.shape) {
            throw AprFileError(file->name, name + " differs in size from the first image");
        }
        const auto cellsOf = [&](const std::string& path, const std::string& values) {
            return std::make_shared<StoredCells>(file, path, values, description.type, stated.quantization);
        };
        const auto particles = cellsOf(name, dataset);
        const auto tree = stated.hasTree ? cellsOf(name + "/" + layout::treeGroup,
                                                   treeHasValues(channel, time) ? dataset : "")
                                         : nullptr;
        turn.unlock();
        particles->checkLengths(file->name, stated.shape, false);
        if (stated.particleCount != particles->size()) {
            throwDamaged(file->name, name + " states a wrong number of particles");
        }
        if (tree) {
            tree->checkLengths(file->name, stated.shape, true);
        }
        const std::scoped_lock lock(openedMutex);
        if (constexpr std::size_t mostOpened = 16; opened.size() == mostOpened) {
            opened.clear();
        }
        return opened[{channel, time}] = {stated.shape, description.type, 1, particles, tree};
    }

    /// Gives up the `turn` before it parses the JSON, which takes as long as all the rest.
    void describe(const fs::path& path, std::unique_lock<std::recursive_mutex> turn) {
        const std::optional<std::string> studioText = hdf5::readText(file->handle, layout::studioAttribute);
        const auto parseStudioText = [&] {
            turn.unlock();
            studio =
                studioText ? std::optional(StudioAttribute::parse(*studioText, file->name)) : std::nullopt;
        };
        try {
            describeFromGroups(path);
        } catch (const Error&) {
            // A newer format version is the better explanation.
            parseStudioText();
            throw;
        }
        parseStudioText();
        if (studio) {
            studio->describe(description, facts);
        }
        const auto isKnown = [](const std::optional<double>& length) { return length.has_value(); };
        description.voxelSizeOrigin =
            std::ranges::any_of(description.voxelSizeUm, isKnown) ? "APR attributes" : "";
    }

    void describeFromGroups(const fs::path& path) {
        contents = findContents(file->handle, file->name);
        description.path = path;
        description.files = {path};
        description.name = path.stem().string();
        description.format = "APR";
        description.axes = "TCZYX";
        description.axesOrigin = description.typeOrigin = "APR attributes";
        description.type = contents.type;
        description.sourceType = voxelTypeName(contents.type);
        description.notes.assign(contents.notes.begin(), contents.notes.end());
        description.timePoints = static_cast<int>(contents.channels.front().groups.size());
        description.channels.resize(contents.channels.size());
        const hdf5::Handle first = group(0, 0);
        firstGroup = readGroupFacts(first);
        description.shape = firstGroup.shape;
        description.voxelSizeUm = readVoxelSize(first);
        facts.writtenBy = "LibAPR " + hdf5::readText(first, "githash").value_or("");
        facts.method = readMethod(first);
        facts.particleCount = firstGroup.particleCount;
        facts.hasTree = firstGroup.hasTree;
        if (firstGroup.quantization) {
            facts.quantization = firstGroup.quantization->factor();
        }
        for (int channel = 0; channel < description.channelCount(); ++channel) {
            facts.channels.push_back(readChannelRecord(group(channel, 0)));
            facts.channels.back().sourceChannel = channel;
            if (description.channelCount() > 1) {
                description.channels[channel].name = contents.channels[channel].label;
            }
        }
    }
};

bool isAprFile(const fs::path& path) {
    return path.extension() == ".apr" || path.extension() == ".APR";
}

AprFile::AprFile(const fs::path& path, std::size_t cacheBytes, ReadPattern pattern) {
    auto owned = std::make_unique<State>();
    State& state = *owned;
    m_state = std::move(owned);
    std::error_code error;
    state.facts.fileBytes = fs::file_size(path, error);
    if (state.facts.fileBytes == 0 || error) {
        throw AprFileError(path, error ? error.message() : "the file is empty");
    }
    auto turn = hdf5::takeTurn();
    state.file = openAprFile(path, cacheBytes, pattern);
    state.explainFailure([&] {
        state.describe(path, std::move(turn));
        turn = hdf5::takeTurn();
        state.description.metadata = readSourceMetadata(state.file->handle, state.facts.checksums);
    });
    // Refuses at once a file whose datasets do not fit its attributes.
    static_cast<void>(state.open(0, 0, std::move(turn)));
}

AprFile::~AprFile() {
    // Only HDF5's handles are given back in its turn, and the caches after it.
    const auto turn = hdf5::takeTurn();
    m_state->opened.clear();
    if (m_state->file.use_count() == 1) {
        m_state->file->handle = {};
    }
}

const std::optional<StudioAttribute>& AprFile::studioAttribute() const {
    return m_state->studio;
}

const SourceDescription& AprFile::description() const {
    return m_state->description;
}

const AprFacts& AprFile::facts() const {
    return m_state->facts;
}

std::shared_ptr<const Volume> AprImage::volume(int channel, int time) const {
    return volume(channel, time, ReconstructionMode::Constant);
}

std::shared_ptr<const Volume> AprImage::volume(int channel, int time, ReconstructionMode mode,
                                               int downsampling) const {
    ParticleSet set = particles(channel, time);
    if (!treeHasValues(channel, time)) {
        set.tree = nullptr;
    }
    return reconstruct(std::move(set), 0, mode, fileAt(time).string(), downsampling);
}

bool AprFile::treeHasValues(int channel, int time) const {
    return m_state->treeHasValues(channel, time);
}

ParticleSet AprFile::particles(int channel, int time) const {
    const State& state = *m_state;
    if (const std::scoped_lock lock(state.openedMutex); state.opened.contains({channel, time})) {
        return state.opened.at({channel, time});
    }
    return state.open(channel, time, hdf5::takeTurn());
}

std::vector<std::uint64_t> AprImage::particlesPerLevel(int channel, int time) const {
    const ParticleSet set = particles(channel, time);
    const Levels levels(set.shape);
    std::vector<std::uint64_t> counts(levels.finest() + 1);
    std::uint64_t begin = 0;
    for (int level = 1; level <= levels.finest(); ++level) {
        std::uint64_t end = 0;
        set.particles->readRowEnds(layout::firstRow(levels, level + 1, false), {&end, 1});
        if (end < begin || end - begin > static_cast<std::uint64_t>(levels.grid(level).count())) {
            throwDamaged(fileAt(time).string(),
                         fmt::format("level {} has an impossible number of particles", level));
        }
        counts[level] = end - std::exchange(begin, end);
    }
    return counts;
}

std::optional<Quantization> AprFile::quantization(int channel, int time) const {
    return m_state->factsOfGroup(channel, time).quantization;
}

bool AprFile::shareParticles(int channel, int otherChannel) const {
    return m_state->groupName(channel, 0) == m_state->groupName(otherChannel, 0);
}

void AprFile::checkChecksums(const RunControl& control) const {
    const Checksums& checksums = facts().checksums;
    double done = 0;
    for (const auto& [path, checksum] : checksums) {
        // The metadata was checked when it was read.
        if (path.starts_with(layout::rootGroup) &&
            StoredDataset::checksumOf(m_state->file, path, control) != checksum) {
            throwDamaged(m_state->file->name, "the checksum of " + path + " is wrong");
        }
        control.advance(++done / static_cast<double>(checksums.size()));
    }
}

} // namespace apr
