#include "engine/formats/apr/apr_writer.h"

#include "engine/base/checksum.h"
#include "engine/formats/apr/chunk_encoding.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/apr/libapr_attributes.h"
#include "engine/formats/apr/source_metadata.h"
#include "engine/formats/apr/studio_attribute.h"
#include "engine/formats/hdf5/blosc_filter.h"
#include "engine/formats/hdf5/objects.h"
#include "engine/formats/hdf5/write_driver.h"

namespace apr {
namespace {

template <class Item>
std::span<Item> itemsIn(std::span<std::byte> bytes) {
    return {reinterpret_cast<Item*>(bytes.data()), bytes.size() / sizeof(Item)};
}

/// The datasets of one time point, whose sources refer to `particles`.
struct TimePointDatasets {
    std::vector<DatasetSource> sources;
    Shape shape;
    VoxelType type;
    std::uint64_t particleCount;
    std::optional<std::uint64_t> treeCount;
    int time;

    TimePointDatasets(const ParticleSet& particles, int timePoint, const RunControl& control)
        : shape(particles.shape),
          type(particles.type),
          particleCount(particles.particles->size()),
          time(timePoint) {
        add(particles, *particles.particles, group() + "/");
        if (particles.tree) {
            treeCount = particles.tree->size();
            add(particles, *particles.tree, treeGroup() + "/");
        }
        chooseEfforts(sources, control);
    }

    [[nodiscard]] std::string group() const { return layout::timePointGroup(time); }
    [[nodiscard]] std::string treeGroup() const { return group() + "/" + layout::treeGroup; }

    void add(const ParticleSet& set, const CellList& cells, const std::string& prefix) {
        sources.push_back({prefix + layout::rowEndsDataset, DatasetKind::RowEnds, sizeof(std::uint64_t),
                           cells.rowEndCount(), [&cells](std::uint64_t first, std::span<std::byte> out) {
                               cells.readRowEnds(first, itemsIn<std::uint64_t>(out));
                           }});
        sources.push_back({prefix + layout::columnsDataset, DatasetKind::Columns, sizeof(std::uint16_t),
                           cells.size(),
                           [&cells](std::uint64_t first, std::span<std::byte> out) {
                               cells.readColumns(first, itemsIn<std::uint16_t>(out));
                           },
                           &cells});
        for (int channel = 0; channel < set.channelCount; ++channel) {
            sources.push_back({prefix + layout::valuesDataset(channel), DatasetKind::Values,
                               bytesPerVoxel(set.type), cells.size(),
                               [&cells, channel](std::uint64_t first, std::span<std::byte> out) {
                                   cells.readValues(channel, first, out);
                               },
                               &cells, channel});
        }
    }
};

hdf5::Handle createChunkedDataset(hid_t file, const DatasetSource& source, VoxelType valueType) {
    const hid_t type = source.kind == DatasetKind::RowEnds   ? H5T_NATIVE_UINT64
                       : source.kind == DatasetKind::Columns ? H5T_NATIVE_UINT16
                                                             : hdf5::nativeType(valueType);
    const hdf5::Handle properties = hdf5::datasetProperties();
    const hsize_t chunkItems = source.chunkItems();
    const std::vector<unsigned> filter =
        BloscEncoder::filterValues(source.itemBytes, chunkItems * source.itemBytes);
    hdf5::call(H5Pset_chunk, properties, 1, &chunkItems);
    hdf5::call(H5Pset_filter, properties, hdf5::bloscFilterId, H5Z_FLAG_OPTIONAL, filter.size(),
               filter.data());
    return hdf5::createDataset(file, source.path, type, std::array{hsize_t{source.size}}, properties);
}

/// With all attributes that do not depend on the particles.
void createGroups(hid_t file, const TimePointDatasets& datasets, const AprRecord& record) {
    if (datasets.time == 0) {
        hdf5::createGroup(file, layout::rootGroup).close();
    }
    const hdf5::Handle group = hdf5::createGroup(file, datasets.group());
    writeTimePointAttributes(group, record, datasets.shape, datasets.time);
    writeCodingAttributes(group);
    if (datasets.treeCount) {
        writeCodingAttributes(hdf5::createGroup(file, datasets.treeGroup()));
    }
}

std::vector<hdf5::Handle> createDatasets(hid_t file, const TimePointDatasets& datasets) {
    writeCellCount(hdf5::own(H5Gopen2, file, datasets.group().c_str(), H5P_DEFAULT), datasets.particleCount);
    if (datasets.treeCount) {
        writeCellCount(hdf5::own(H5Gopen2, file, datasets.treeGroup().c_str(), H5P_DEFAULT),
                       *datasets.treeCount);
    }
    std::vector<hdf5::Handle> handles;
    for (const DatasetSource& source : datasets.sources) {
        handles.push_back(createChunkedDataset(file, source, datasets.type));
    }
    return handles;
}

/// A small time point is compressed first and then stored in one turn, since HDF5 is several times as slow
/// when it hops between cores.
struct EncodedTimePoint {
    struct Chunk {
        std::size_t dataset;
        std::uint64_t firstItem;
        std::vector<std::byte> frame;
    };

    /// Its sources can no longer be read.
    TimePointDatasets datasets;
    std::vector<Chunk> chunks = {};
    std::size_t bytes = 0;

    void store(hid_t file) const {
        std::vector<hdf5::Handle> handles = createDatasets(file, datasets);
        for (const Chunk& chunk : chunks) {
            hdf5::writeChunk(handles[chunk.dataset], chunk.firstItem, chunk.frame);
        }
        std::ranges::for_each(handles, &hdf5::Handle::close);
    }
};

std::size_t metadataBytes(const SourceDescription& source) {
    std::size_t bytes = 0;
    for (const MetadataText& metadata : source.metadata) {
        bytes += metadata.text.size();
    }
    return bytes;
}

} // namespace

struct AprWriter::State {
    SafeOutput& output;
    AprRecord record;
    std::shared_ptr<AprSkeleton> skeleton;
    Checksums checksums = checksumsOfMetadata(record.source.metadata);
    hdf5::Handle file = {};
    std::vector<int> sourceTimes = {};
    /// The last time point, if it is small. It may turn out to be all of the file.
    std::optional<EncodedTimePoint> waiting = {};

    template <class Work>
    void explainFailure(Work&& work) const {
        hdf5::explainFailure<OutputError>(cannotWrite(output.destination()), work);
    }

    void noteChecksum(const TimePointDatasets& datasets, const EncodedChunk& chunk) {
        std::uint32_t& checksum = checksums[datasets.sources[chunk.dataset].path];
        checksum = joinChecksums(checksum, chunk.checksum, chunk.rawBytes);
    }

    void encodeForLater(TimePointDatasets datasets, const RunControl& control) {
        EncodedTimePoint encoded{std::move(datasets)};
        const auto keep = [&](const EncodedChunk& chunk) {
            encoded.chunks.push_back(
                {chunk.dataset, chunk.firstItem, {chunk.frame.begin(), chunk.frame.end()}});
            encoded.bytes += chunk.frame.size();
            noteChecksum(encoded.datasets, chunk);
        };
        encodeChunks(encoded.datasets.sources, nullptr, keep, control);
        waiting = std::move(encoded);
    }

    void createFile() {
        if (file < 0) {
            file = hdf5::createFile(output.temporaryPath());
            writeSourceMetadata(file, record.source.metadata);
        }
    }

    void storeWaiting() {
        createFile();
        if (const std::optional<EncodedTimePoint> encoded = std::exchange(waiting, std::nullopt)) {
            const auto turn = hdf5::takeTurn();
            createGroups(file, encoded->datasets, record);
            encoded->store(file);
        }
        output.startSyncing();
    }

    void encodeAndStore(const TimePointDatasets& datasets, CardEncoder* card, const RunControl& control) {
        createFile();
        auto turn = hdf5::takeTurn();
        createGroups(file, datasets, record);
        std::vector<hdf5::Handle> handles = createDatasets(file, datasets);
        turn.unlock();
        const auto store = [&](const EncodedChunk& chunk) {
            hdf5::writeChunk(handles[chunk.dataset], chunk.firstItem, chunk.frame);
            noteChecksum(datasets, chunk);
            output.startSyncing();
        };
        encodeChunks(datasets.sources, card, store, control);
        turn.lock();
        std::ranges::for_each(handles, &hdf5::Handle::close);
    }

    /// In a series of small files, all threads queue for HDF5. So it gets as little to do as can be.
    void writeFromSkeleton(const EncodedTimePoint& only, const std::string& studioText) {
        std::call_once(skeleton->made, [&] {
            const auto turn = hdf5::takeTurn();
            hdf5::Handle bare = hdf5::createFile(skeleton->image);
            createGroups(bare, only.datasets, record);
            bare.close();
        });
        constexpr std::size_t headerBytes = 16 << 10;
        hdf5::FileImage image;
        image.reserve(skeleton->image.size() + only.bytes + metadataBytes(record.source) + studioText.size() +
                      headerBytes);
        image = skeleton->image;
        {
            const auto turn = hdf5::takeTurn();
            hdf5::Handle inMemory = hdf5::openFileForUpdate(image);
            writeSourceMetadata(inMemory, record.source.metadata);
            only.store(inMemory);
            hdf5::writeText(inMemory, layout::studioAttribute, studioText);
            inMemory.close();
        }
        output.write(image);
    }
};

AprWriter::AprWriter(SafeOutput& output, AprRecord record, std::shared_ptr<AprSkeleton> skeleton)
    : m_state(new State{output, std::move(record), std::move(skeleton)}) {}

AprWriter::~AprWriter() = default;

void AprWriter::addTimePoint(const ParticleSet& particles, int sourceTime, const RunControl& control,
                             CardEncoder* card) {
    State& state = *m_state;
    if (particles.channelCount != std::ssize(state.record.channels)) {
        throw std::invalid_argument("the record and the particles differ in their number of channels");
    }
    TimePointDatasets datasets(particles, static_cast<int>(state.sourceTimes.size()), control);
    for (std::size_t channel = 0; channel < particles.noise.size(); ++channel) {
        ChannelRecord& record = state.record.channels[channel];
        record.noiseCurves.push_back(particles.noise[channel]);
        record.thresholds.ownNoise = record.noiseCurves.front();
    }
    state.explainFailure([&] {
        if (state.waiting) {
            state.storeWaiting();
        }
        constexpr std::uint64_t fewParticles = 1 << 18;
        if (datasets.particleCount * particles.channelCount <= fewParticles) {
            state.encodeForLater(std::move(datasets), control);
        } else {
            state.encodeAndStore(datasets, card, control);
        }
    });
    state.sourceTimes.push_back(sourceTime);
}

std::uint64_t AprWriter::finish() {
    State& state = *m_state;
    state.explainFailure([&] {
        // Longer metadata is compressed, which would keep others waiting.
        constexpr std::size_t shortMetadataBytes = 64 << 10;
        const std::string studioText =
            StudioAttribute(state.record, state.sourceTimes, state.checksums).text();
        if (state.file < 0 && state.waiting && metadataBytes(state.record.source) <= shortMetadataBytes) {
            state.writeFromSkeleton(*state.waiting, studioText);
            return;
        }
        state.storeWaiting();
        const auto turn = hdf5::takeTurn();
        hdf5::writeText(state.file, layout::studioAttribute, studioText);
        state.file.close();
    });
    std::error_code vanished;
    return std::filesystem::file_size(state.output.temporaryPath(), vanished);
}

std::size_t aprWriterBytes(const SourceDescription& source, std::size_t channels, std::size_t timePoints) {
    constexpr std::size_t bytesPerFile = std::size_t{8} << 20;
    // Each dataset's name and checksum are held in a map, as JSON and as text. HDF5's cache fills up besides.
    constexpr std::size_t bytesPerDataset = 800;
    constexpr std::size_t cachedBytesPerDataset = 16 << 10;
    constexpr std::size_t mostCachedBytes = std::size_t{24} << 20;
    const std::size_t datasets = timePoints * 2 * (2 + channels);
    // The metadata is held in the record, compressed, and read back twice over.
    return bytesPerFile + datasets * bytesPerDataset +
           std::min(datasets * cachedBytesPerDataset, mostCachedBytes) + 4 * metadataBytes(source);
}

std::uint64_t estimateAprBytes(const ParticleSet& particles, const RunControl& control) {
    constexpr std::size_t attributeBytes = 8000;
    constexpr std::size_t bytesPerDataset = 900;
    const TimePointDatasets datasets(particles, 0, control);
    return static_cast<std::uint64_t>(estimateEncodedBytes(datasets.sources, control)) + attributeBytes +
           bytesPerDataset * datasets.sources.size();
}

std::uint64_t storedMetadataBytes(const SourceDescription& source) {
    std::uint64_t bytes = 0;
    for (const MetadataText& metadata : source.metadata) {
        bytes += hdf5::textDatasetBytes(metadata.text);
    }
    return bytes;
}

} // namespace apr
