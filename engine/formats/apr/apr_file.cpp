#include "engine/formats/apr/apr_file.h"

#include "engine/formats/apr/apr_contents.h"
#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/apr/libapr_attributes.h"
#include "engine/formats/apr/source_metadata.h"
#include "engine/formats/apr/stored_cells.h"
#include "engine/formats/apr/studio_attribute.h"
#include "engine/formats/hdf5/objects.h"

#include <fmt/format.h>

namespace apr {
namespace {

namespace fs = std::filesystem;

hdf5::Handle openAprFile(const fs::path& path) {
    std::error_code error;
    if (fs::file_size(path, error) == 0 || error) {
        throw AprFileError(
            fmt::format("cannot read {}: {}", path.string(), error ? error.message() : "the file is empty"));
    }
    return hdf5::explainFailure<AprFileError>(path.string() + " cannot be opened as an .apr file",
                                              [&] { return hdf5::openFile(path); });
}

} // namespace

struct AprFile::State {
    std::shared_ptr<StoredFile> file;
    AprContents contents;
    SourceDescription description;
    AprFacts facts;
    ParticleSet firstParticles;

    template <class Work>
    auto explainFailure(Work&& work) const {
        return hdf5::explainFailure<AprFileError>(damagedText(file->name), work);
    }

    [[nodiscard]] const std::string& groupName(int channel, int time) const {
        if (!Range{0, description.channelCount()}.contains(channel) ||
            !Range{0, description.timePoints}.contains(time)) {
            throw SettingsError(fmt::format("{} has no channel {} at time point {}; it has {} and {} of them",
                                            file->name, channel, time, description.channelCount(),
                                            description.timePoints));
        }
        return contents.channels[channel].groups[time];
    }

    [[nodiscard]] hdf5::Handle group(int channel, int time) const {
        return hdf5::own(H5Gopen2, file->handle, groupName(channel, time).c_str(), H5P_DEFAULT);
    }

    [[nodiscard]] bool hasTree(int channel, int time) const {
        return hdf5::exists(group(channel, time),
                            layout::treeGroup + std::string("/") + layout::columnsDataset);
    }

    void describe(const fs::path& path) {
        const std::optional<StudioAttribute> studio = StudioAttribute::read(file->handle, file->name);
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
        describeFromGroups();
        if (studio) {
            studio->describe(description, facts);
            description.metadata = readSourceMetadata(file->handle, facts.checksums);
        }
        const auto isKnown = [](const std::optional<double>& length) { return length.has_value(); };
        description.voxelSizeOrigin =
            std::ranges::any_of(description.voxelSizeUm, isKnown) ? "APR attributes" : "";
        facts.fileBytes = fs::file_size(path);
    }

    void describeFromGroups() {
        const hdf5::Handle first = group(0, 0);
        description.shape = readShape(first);
        description.voxelSizeUm = readVoxelSize(first);
        facts.writtenBy = "LibAPR " + hdf5::readText(first, "githash").value_or("");
        facts.method = readMethod(first);
        facts.particleCount = hdf5::readUnsigned(first, "total_number_particles");
        facts.hasTree = hasTree(0, 0);
        if (const auto quantization = readQuantization(first)) {
            facts.quantization = quantization->factor();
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

AprFile::AprFile(const fs::path& path, std::size_t cacheBytes) {
    const auto turn = hdf5::takeTurn();
    auto state = std::make_unique<State>();
    state->file = std::make_shared<StoredFile>(path.string(), openAprFile(path), cacheBytes);
    state->explainFailure([&] { state->describe(path); });
    ParticleSet& first = state->firstParticles;
    m_state = std::move(state);
    // Refuses at once a file whose datasets do not fit its attributes.
    first = particles(0, 0);
}

AprFile::~AprFile() {
    const auto turn = hdf5::takeTurn();
    m_state.reset();
}

const SourceDescription& AprFile::description() const {
    return m_state->description;
}

const AprFacts& AprFile::facts() const {
    return m_state->facts;
}

std::shared_ptr<const Volume> AprFile::volume(int channel, int time) const {
    return volume(channel, time, ReconstructionMode::Constant);
}

std::shared_ptr<const Volume> AprFile::volume(int channel, int time, ReconstructionMode mode) const {
    return reconstruct(particles(channel, time), 0, mode, m_state->file->name);
}

ParticleSet AprFile::particles(int channel, int time) const {
    const State& state = *m_state;
    if (channel == 0 && time == 0 && state.firstParticles.particles) {
        return state.firstParticles;
    }
    const auto turn = hdf5::takeTurn();
    const std::string& group = state.groupName(channel, time);
    const std::string& dataset = state.contents.channels[channel].dataset;
    const std::optional<Quantization> coding = quantization(channel, time);
    const bool isOurs = state.facts.checksums.contains(group + "/" + dataset);
    ParticleSet set{state.description.shape, state.description.type, 1, nullptr, nullptr};
    state.explainFailure([&] {
        if (readShape(state.group(channel, time)) != set.shape) {
            throw AprFileError(
                fmt::format("{}: {} differs in size from the first image", state.file->name, group));
        }
        set.particles =
            std::make_shared<StoredCells>(state.file, group, set.shape, false, dataset, set.type, coding);
        if (hdf5::readUnsigned(state.group(channel, time), "total_number_particles") !=
            set.particles->size()) {
            throwDamaged(state.file->name, group + " states a wrong number of particles");
        }
        if (state.hasTree(channel, time)) {
            set.tree = std::make_shared<StoredCells>(state.file, group + "/" + layout::treeGroup, set.shape,
                                                     true, isOurs ? dataset : "", set.type, coding);
        }
    });
    return set;
}

std::vector<std::uint64_t> AprFile::particlesPerLevel(int channel, int time) const {
    const ParticleSet set = particles(channel, time);
    const Levels levels(set.shape);
    std::vector<std::uint64_t> counts(levels.finest() + 1);
    std::uint64_t begin = 0;
    for (int level = 1; level <= levels.finest(); ++level) {
        std::uint64_t end = 0;
        set.particles->readRowEnds(layout::firstRow(levels, level + 1, false), {&end, 1});
        if (end < begin || end - begin > static_cast<std::uint64_t>(levels.grid(level).count())) {
            throwDamaged(m_state->file->name,
                         fmt::format("level {} has an impossible number of particles", level));
        }
        counts[level] = end - std::exchange(begin, end);
    }
    return counts;
}

std::optional<Quantization> AprFile::quantization(int channel, int time) const {
    const auto turn = hdf5::takeTurn();
    auto coding = m_state->explainFailure([&] { return readQuantization(m_state->group(channel, time)); });
    if (coding && description().type != VoxelType::UInt16) {
        throw AprFileError(m_state->file->name + " has quantized values that are not uint16");
    }
    return coding;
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
            StoredDataset(m_state->file, path).checksum(control) != checksum) {
            throwDamaged(m_state->file->name, "the checksum of " + path + " is wrong");
        }
        control.advance(++done / static_cast<double>(checksums.size()));
    }
}

} // namespace apr
