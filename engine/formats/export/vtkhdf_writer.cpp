#include "engine/formats/export/vtkhdf_writer.h"

#include "engine/base/geometry.h"
#include "engine/base/ordered_pipeline.h"
#include "engine/base/run_control.h"
#include "engine/formats/apr/cell_grid.h"
#include "engine/formats/apr/row_reader.h"
#include "engine/formats/hdf5/objects.h"

#include <tbb/parallel_for_each.h>

#include <atomic>
#include <numeric>

namespace apr {
namespace {

constexpr std::uint8_t vtkVertex = 1;

struct Vertices {
    /// x, y and z of each.
    std::vector<float> points;
    /// For each channel.
    std::vector<std::vector<std::byte>> values;
};

/// The cells of `level` that reach into the region.
Box cellsOf(const ChosenImage& chosen, int level) {
    return coarsened(chosen.region(), Levels(chosen.file().description().shape).finest() - level);
}

std::vector<LevelRows> bandsOf(const ChosenImage& chosen) {
    std::vector<LevelRows> bands;
    for (LevelRows band : levelRowsOf(Levels(chosen.file().description().shape))) {
        const Box cells = cellsOf(chosen, band.level);
        band.y = band.y.clippedTo(cells.y);
        if (cells.z.contains(band.z) && !band.y.empty()) {
            bands.push_back(band);
        }
    }
    return bands;
}

std::int64_t countVertices(const ChosenImage& chosen, int time, const RunControl& control) {
    const ParticleSet set = chosen.file().particles(chosen.request().channels.front(), time);
    if (chosen.region() == Box::whole(set.shape)) {
        return static_cast<std::int64_t>(set.particles->size());
    }
    const std::string fileName = chosen.file().fileAt(time).string();
    std::atomic<std::int64_t> count = 0;
    tbb::parallel_for_each(bandsOf(chosen), [&](const LevelRows& band) {
        control.throwIfCancelled();
        const Range x = cellsOf(chosen, band.level).x;
        RowReader rows(set, false, {}, fileName);
        rows.load(band.level, band.z, band.y);
        for (int y = band.y.begin; y < band.y.end; ++y) {
            count += std::ssize(rows.row(y, x).columns);
        }
    });
    return count;
}

Vertices readVertices(const std::vector<ParticleSet>& channels, const LevelRows& band,
                      const ChosenImage& chosen) {
    const SourceDescription& image = chosen.file().description();
    const Range columns = cellsOf(chosen, band.level).x;
    const int side = Levels(image.shape).cellSide(band.level);
    const auto centre = [&](std::int64_t cell, int length, int axis) {
        return static_cast<float>(cellCentre(cell * side, side, length) *
                                  image.voxelSizeUm[axis].value_or(1.0));
    };
    const std::string fileName = image.path.string();
    Vertices vertices;
    for (const ParticleSet& channel : channels) {
        RowReader rows(channel, false, 0, fileName);
        rows.load(band.level, band.z, band.y);
        std::vector<std::byte>& values = vertices.values.emplace_back();
        for (int y = band.y.begin; y < band.y.end; ++y) {
            const RowReader::Row row = rows.row(y, columns);
            values.insert(values.end(), row.valueBytes,
                          row.valueBytes + row.columns.size() * bytesPerVoxel(image.type));
            if (vertices.values.size() == 1) {
                for (const int x : row.columns) {
                    vertices.points.insert(vertices.points.end(),
                                           {centre(x, image.shape.x, 2), centre(y, image.shape.y, 1),
                                            centre(band.z, image.shape.z, 0)});
                }
            }
        }
    }
    return vertices;
}

/// A dataset of known length that is filled from the front.
class Column {
public:
    Column(hid_t parent, const std::string& name, hid_t type, hsize_t length, hsize_t width = 1)
        : m_width(width) {
        const std::array extent{length, width};
        m_dataset = hdf5::createDataset(parent, name, type, std::span(extent).first(width > 1 ? 2 : 1),
                                        hdf5::datasetProperties());
    }

    void append(hid_t type, const void* items, hsize_t length) {
        const std::array<hsize_t, 2> start{m_written, 0};
        const std::array count{length, m_width};
        const hdf5::Handle selection = hdf5::own(H5Dget_space, m_dataset);
        hdf5::call(H5Sselect_hyperslab, selection, H5S_SELECT_SET, start.data(), nullptr, count.data(),
                   nullptr);
        hdf5::call(H5Dwrite, m_dataset, type, H5S_BLOCK, selection, H5P_DEFAULT, items);
        m_written += length;
    }

    template <class Number>
    void append(const std::vector<Number>& items) {
        append(hdf5::nativeType<Number>(), items.data(), items.size() / m_width);
    }

private:
    hdf5::Handle m_dataset;
    hsize_t m_width;
    hsize_t m_written = 0;
};

template <class Number>
void writeList(hid_t parent, const std::string& name, const std::vector<Number>& items) {
    Column(parent, name, hdf5::nativeType<Number>(), items.size()).append(items);
}

std::vector<std::string> arrayNames(const std::vector<int>& channels) {
    std::vector<std::string> names{"level", "cell_size"};
    for (const int channel : channels) {
        names.push_back(channels.size() == 1 ? "value" : "value_c" + std::to_string(channel));
    }
    return names;
}

void writeSteps(hid_t root, const std::vector<std::int64_t>& counts, const std::vector<double>& moments,
                const std::vector<std::string>& arrays) {
    const hdf5::Handle steps = hdf5::createGroup(root, "Steps");
    hdf5::writeNumber(steps, "NSteps", static_cast<std::int64_t>(counts.size()));
    writeList(steps, "Values", moments);
    std::vector<std::int64_t> offsets(counts.size());
    std::iota(offsets.begin(), offsets.end(), 0);
    writeList(steps, "PartOffsets", offsets);
    writeList(steps, "NumberOfParts", std::vector<std::int64_t>(counts.size(), 1));
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), std::int64_t{0});
    for (const char* name : {"PointOffsets", "CellOffsets", "ConnectivityIdOffsets"}) {
        writeList(steps, name, offsets);
    }
    const hdf5::Handle arrayOffsets = hdf5::createGroup(steps, "PointDataOffsets");
    for (const std::string& name : arrays) {
        writeList(arrayOffsets, name, offsets);
    }
}

/// The datasets that have an entry for each particle.
class VertexColumns {
public:
    VertexColumns(hid_t root, const std::vector<std::string>& arrays, VoxelType type, hsize_t count,
                  hsize_t steps)
        : m_type(type),
          m_points(root, "Points", H5T_NATIVE_FLOAT, count, 3),
          m_types(root, "Types", H5T_NATIVE_UINT8, count),
          m_connectivity(root, "Connectivity", indexType(count), count),
          m_offsets(root, "Offsets", indexType(count), count + steps) {
        const hdf5::Handle data = hdf5::createGroup(root, "PointData");
        hdf5::writeText(data, "Scalars", arrays[2]);
        m_arrays.emplace_back(data, arrays[0], H5T_NATIVE_UINT8, count);
        m_arrays.emplace_back(data, arrays[1], H5T_NATIVE_UINT16, count);
        for (const std::string& name : std::span(arrays).subspan(2)) {
            m_arrays.emplace_back(data, name, hdf5::nativeType(type), count);
        }
    }

    void append(const Vertices& vertices, int level, int cellSide) {
        const std::size_t count = vertices.points.size() / 3;
        if (count == 0) {
            return;
        }
        std::vector<std::int64_t> indices(count);
        std::iota(indices.begin(), indices.end(), m_inStep);
        m_inStep += static_cast<std::int64_t>(count);
        m_points.append(vertices.points);
        m_types.append(std::vector(count, vtkVertex));
        m_connectivity.append(indices);
        m_offsets.append(indices);
        m_arrays[0].append(std::vector(count, static_cast<std::uint8_t>(level)));
        m_arrays[1].append(std::vector(count, static_cast<std::uint16_t>(cellSide)));
        for (std::size_t channel = 0; channel < vertices.values.size(); ++channel) {
            m_arrays[2 + channel].append(hdf5::nativeType(m_type), vertices.values[channel].data(), count);
        }
    }

    void finishStep() { m_offsets.append(std::vector{std::exchange(m_inStep, 0)}); }

private:
    static hid_t indexType(hsize_t count) { return count <= INT32_MAX ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64; }

    VoxelType m_type;
    Column m_points;
    Column m_types;
    Column m_connectivity;
    Column m_offsets;
    std::vector<Column> m_arrays;
    std::int64_t m_inStep = 0;
};

void writeStep(const ChosenImage& chosen, int time, VertexColumns& columns, SafeOutput& output,
               const RunControl& control) {
    constexpr std::size_t bandsAtOnce = 8;
    const AprImage& file = chosen.file();
    const Levels levels(file.description().shape);
    const std::vector<LevelRows> bands = bandsOf(chosen);
    std::vector<ParticleSet> sets;
    for (const int channel : chosen.request().channels) {
        sets.push_back(file.particles(channel, time));
    }
    runOrdered<Vertices>(
        bands.size(), bandsAtOnce,
        [&](std::size_t index, Vertices& vertices) { vertices = readVertices(sets, bands[index], chosen); },
        [&](std::size_t index, const Vertices& vertices) {
            columns.append(vertices, bands[index].level, levels.cellSide(bands[index].level));
            output.startSyncing();
        },
        control);
    columns.finishStep();
}

void writeGrid(hid_t root, SafeOutput& output, const ChosenImage& chosen, const RunControl& control) {
    const AprImage& file = chosen.file();
    const std::vector<int>& times = chosen.request().times;
    const std::array<std::int64_t, 2> formatVersion{times.size() > 1 ? 2 : 1, 0};
    hdf5::writeArray(root, "Version", H5T_NATIVE_INT64, formatVersion.data(), formatVersion.size());
    hdf5::writeText(root, "Type", "UnstructuredGrid");
    std::vector<std::int64_t> counts;
    std::vector<double> moments;
    for (const int time : times) {
        counts.push_back(countVertices(chosen, time, control));
        moments.push_back(time * file.description().timeIntervalSeconds.value_or(1.0));
    }
    for (const char* name : {"NumberOfPoints", "NumberOfCells", "NumberOfConnectivityIds"}) {
        writeList(root, name, counts);
    }
    const std::vector<std::string> arrays = arrayNames(chosen.request().channels);
    if (times.size() > 1) {
        writeSteps(root, counts, moments, arrays);
    }
    VertexColumns columns(root, arrays, file.description().type, std::reduce(counts.begin(), counts.end()),
                          times.size());
    const auto steps = static_cast<int>(times.size());
    for (int step = 0; step < steps; ++step) {
        writeStep(chosen, times[step], columns, output, partOf(control, step, steps));
    }
}

} // namespace

void writeVtkHdf(SafeOutput& output, const ChosenImage& image, const RunControl& control) {
    const AprImage& file = image.file();
    const std::vector<int>& channels = image.request().channels;
    if (!std::ranges::all_of(channels,
                             [&](int channel) { return file.shareParticles(channel, channels.front()); })) {
        throw SettingsError(file.description().path,
                            "it has other particles for each channel; export the channels one at a time");
    }
    hdf5::explainFailure<OutputError>(cannotWrite(output.destination()), [&] {
        hdf5::Handle written = hdf5::createFile(output.temporaryPath());
        writeGrid(hdf5::createGroup(written, "VTKHDF"), output, image, control);
        written.close();
    });
}

std::uint64_t estimateVtkHdfBytes(const ChosenImage& image, const RunControl& control) {
    // In a file of fewer than 2³¹ particles.
    constexpr std::size_t bytesWithoutValues = 24;
    const ExportRequest& request = image.request();
    const std::size_t sampleSize = std::min<std::size_t>(request.times.size(), 10);
    std::uint64_t vertices = 0;
    for (std::size_t i = 0; i < sampleSize; ++i) {
        const int time = request.times[(2 * i + 1) * request.times.size() / (2 * sampleSize)];
        vertices += countVertices(image, time, control);
    }
    return vertices * request.times.size() / sampleSize *
           (bytesWithoutValues + request.channels.size() * bytesPerVoxel(image.file().description().type));
}

} // namespace apr
