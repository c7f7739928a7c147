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

/// The datasets of one time point, which refer to `particles`.
struct TimePointDatasets {
    std::vector<DatasetSource> sources;

    TimePointDatasets(const ParticleSet& particles, const std::string& group, const RunControl& control) {
        add(particles, *particles.particles, group + "/");
        if (particles.tree) {
            add(particles, *particles.tree, group + "/" + layout::treeGroup + "/");
        }
        chooseEfforts(sources, control);
    }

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

} // namespace

struct AprWriter::State {
    SafeOutput& output;
    AprRecord record;
    hdf5::Handle file;
    std::vector<int> sourceTimes;
    Checksums checksums;

    template <class Work>
    void explainFailure(Work&& work) const {
        hdf5::explainFailure<OutputError>(cannotWrite(output.destination()), work);
    }

    /// Not before it is needed, so that a small file is made in one turn.
    void createFile() {
        if (file < 0) {
            auto turn = hdf5::takeTurn();
            file = hdf5::createFile(output.temporaryPath());
            hdf5::createGroup(file, layout::rootGroup).close();
            turn.unlock();
            checksums = writeSourceMetadata(file, record.source.metadata);
        }
    }

    /// `encode` hands all chunks to the function that it is given.
    template <class Encode>
    void writeTimePoint(const ParticleSet& particles, std::span<const DatasetSource> sources,
                        const Encode& encode) {
        createFile();
        auto turn = hdf5::takeTurn();
        const int time = static_cast<int>(sourceTimes.size());
        const hdf5::Handle group = hdf5::createGroup(file, layout::timePointGroup(time));
        writeTimePointAttributes(group, record, particles.shape, time);
        writeCellAttributes(group, particles.particles->size());
        if (particles.tree) {
            writeCellAttributes(hdf5::createGroup(group, layout::treeGroup), particles.tree->size());
        }
        std::vector<hdf5::Handle> datasets;
        for (const DatasetSource& source : sources) {
            datasets.push_back(createChunkedDataset(file, source, particles.type));
        }
        turn.unlock();
        encode([&](const EncodedChunk& chunk) {
            hdf5::writeChunk(datasets[chunk.dataset], chunk.firstItem, chunk.frame);
            std::uint32_t& checksum = checksums[sources[chunk.dataset].path];
            checksum = joinChecksums(checksum, chunk.checksum, chunk.rawBytes);
            output.startSyncing();
        });
        turn.lock();
        for (hdf5::Handle& dataset : datasets) {
            dataset.close();
        }
    }

    /// Compresses first and then keeps the turn, since HDF5 is several times as slow when it hops between
    /// cores.
    void writeSmallTimePoint(const ParticleSet& particles, std::span<const DatasetSource> sources,
                             const RunControl& control) {
        std::vector<std::pair<EncodedChunk, std::vector<std::byte>>> chunks;
        encodeChunks(
            sources, nullptr,
            [&](const EncodedChunk& chunk) {
                chunks.emplace_back(chunk, std::vector(chunk.frame.begin(), chunk.frame.end()));
            },
            control);
        const auto turn = hdf5::takeTurn();
        writeTimePoint(particles, sources, [&](const auto& store) {
            for (auto& [chunk, frame] : chunks) {
                chunk.frame = frame;
                store(chunk);
            }
        });
    }
};

AprWriter::AprWriter(SafeOutput& output, AprRecord record)
    : m_state(new State{output, std::move(record), {}, {}, {}}) {}

AprWriter::~AprWriter() = default;

void AprWriter::addTimePoint(const ParticleSet& particles, int sourceTime, const RunControl& control,
                             CardEncoder* card) {
    State& state = *m_state;
    if (particles.channelCount != std::ssize(state.record.channels)) {
        throw std::invalid_argument("the record and the particles differ in their number of channels");
    }
    const TimePointDatasets datasets(
        particles, layout::timePointGroup(static_cast<int>(state.sourceTimes.size())), control);
    for (std::size_t channel = 0; channel < particles.noise.size(); ++channel) {
        ChannelRecord& record = state.record.channels[channel];
        record.noiseCurves.push_back(particles.noise[channel]);
        record.thresholds.ownNoise = record.noiseCurves.front();
    }
    state.explainFailure([&] {
        constexpr std::uint64_t fewParticles = 1 << 18;
        if (particles.particles->size() * particles.channelCount <= fewParticles) {
            state.writeSmallTimePoint(particles, datasets.sources, control);
        } else {
            state.writeTimePoint(particles, datasets.sources, [&](const auto& store) {
                encodeChunks(datasets.sources, card, store, control);
            });
        }
    });
    state.sourceTimes.push_back(sourceTime);
}

std::uint64_t AprWriter::finish() {
    State& state = *m_state;
    state.explainFailure([&] {
        state.createFile();
        const StudioAttribute attribute(state.record, state.sourceTimes, state.checksums);
        const auto turn = hdf5::takeTurn();
        attribute.write(state.file);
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
    std::size_t bytes = bytesPerFile + datasets * bytesPerDataset +
                        std::min(datasets * cachedBytesPerDataset, mostCachedBytes);
    // The metadata is held in the record, compressed, and read back twice over.
    for (const MetadataText& metadata : source.metadata) {
        bytes += 4 * metadata.text.size();
    }
    return bytes;
}

std::uint64_t estimateAprBytes(const ParticleSet& particles, const RunControl& control) {
    constexpr std::size_t attributeBytes = 8000;
    constexpr std::size_t bytesPerDataset = 900;
    const TimePointDatasets datasets(particles, "", control);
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
