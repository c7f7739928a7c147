#include "engine/api/apr_studio.h"

#include "engine/formats/apr/apr_file_error.h"
#include "engine/formats/apr/apr_series.h"
#include "engine/formats/apr/layout.h"
#include "engine/formats/apr/row_reader.h"

#include <tbb/parallel_for_each.h>

#include <atomic>
#include <cstring>

namespace apr {
namespace {

namespace fs = std::filesystem;

const AprImage& asAprImage(const ImageSource& image) {
    const auto* aprImage = dynamic_cast<const AprImage*>(&image);
    return aprImage != nullptr ? *aprImage
                               : throw SettingsError(image.description().path, "it is not an .apr file");
}

/// The files that a conversion to `output` gives for several time points, if `output` itself is absent.
std::vector<SeriesFiles> seriesInPlaceOf(const fs::path& output) {
    const fs::path folder = output.has_parent_path() ? output.parent_path() : ".";
    std::vector<SeriesFiles> found;
    if (std::error_code missing;
        isAprFile(output) && !fs::exists(output, missing) && fs::is_directory(folder, missing)) {
        found = groupIntoSeries(aprFilesIn(folder));
        std::erase_if(found, [&](const SeriesFiles& series) { return series.name != output.stem(); });
    }
    return found;
}

/// The number of particles before those of the band.
std::uint64_t firstParticleOf(const ParticleSet& set, const LevelRows& band) {
    const Levels levels(set.shape);
    std::uint64_t first = 0;
    set.particles->readRowEnds(layout::firstRow(levels, band.level, false) +
                                   std::int64_t{band.z} * levels.grid(band.level).y + band.y.begin,
                               {&first, 1});
    return first;
}

/// Returns how many it has read.
std::size_t readBand(const ParticleSet& set, const LevelRows& band, const std::string& fileName,
                     ParticleArrays& out) {
    RowReader rows(set, false, 0, fileName);
    rows.load(band.level, band.z, band.y);
    const int side = Levels(set.shape).cellSide(band.level);
    const std::size_t valueBytes = bytesPerVoxel(set.type);
    const std::uint64_t first = firstParticleOf(set, band);
    std::uint64_t next = first;
    for (int y = band.y.begin; y < band.y.end; ++y) {
        const RowReader::Row row = rows.row(y);
        std::fill_n(out.levels.as<std::uint8_t>() + next, row.columns.size(), band.level);
        std::copy_n(row.valueBytes, row.columns.size() * valueBytes, out.values.data() + next * valueBytes);
        for (const int x : row.columns) {
            const std::array<std::int32_t, 3> position{band.z * side, y * side, x * side};
            std::memcpy(out.positions.data() + next++ * sizeof position, position.data(), sizeof position);
        }
    }
    return next - first;
}

} // namespace

std::shared_ptr<const ImageSource> openImage(const fs::path& path, const SourceOptions& options) {
    if (isAprFolder(path) || !seriesInPlaceOf(path).empty()) {
        return openSeries({&path, 1}, options.series);
    }
    return isAprFile(path) ? std::make_shared<AprFile>(path) : openSource(path, options);
}

std::shared_ptr<const ImageSource> openSeries(std::span<const fs::path> paths, std::optional<int> index,
                                              const RunControl& control) {
    if (paths.empty()) {
        throw SettingsError("there is no file to open");
    }
    std::vector<SeriesFiles> all =
        paths.size() == 1 ? seriesInPlaceOf(paths.front()) : groupIntoSeries(paths);
    if (all.empty()) {
        all = seriesAt(paths.front());
    }
    return openAprSeries(paths.front(), all, index, control).image;
}

std::vector<fs::path> filesOfOutput(const fs::path& output) {
    const std::vector<SeriesFiles> series = seriesInPlaceOf(output);
    return series.empty() ? std::vector{output} : series.front().files;
}

std::vector<std::pair<int, Shape>> pyramidShapes(const ImageSource& image) {
    const Shape shape = image.description().shape;
    const bool isApr = dynamic_cast<const AprImage*>(&image) != nullptr;
    std::vector<std::pair<int, Shape>> shapes;
    for (const int downsampling : isApr ? pyramidOf(shape, 1) : std::vector{1}) {
        shapes.emplace_back(downsampling, downsampledShape(shape, downsampling));
    }
    return shapes;
}

void readRegion(const ImageSource& image, int channel, int time, const Box& region, std::span<std::byte> out,
                int downsampling) {
    const std::shared_ptr<const Volume> part =
        cropVolume(downsampling == 1
                       ? image.volume(channel, time)
                       : asAprImage(image).volume(channel, time, ReconstructionMode::Constant, downsampling),
                   region);
    if (const std::size_t bytes = part->shape().count() * bytesPerVoxel(part->type()); out.size() != bytes) {
        throw SettingsError("the region takes " + std::to_string(bytes) + " bytes, not " +
                            std::to_string(out.size()));
    }
    readInParallel(*part, Box::whole(part->shape()), out.data());
}

ParticleArrays readParticles(const ImageSource& image, int channel, int time, const RunControl& control) {
    const ParticleSet set = asAprImage(image).particles(channel, time);
    const std::string fileName = asAprImage(image).fileAt(time).string();
    const Levels levels(set.shape);
    const std::size_t count = set.particles->size();
    ParticleArrays arrays{levels.finest(), HostBuffer(count), HostBuffer(count * 3 * sizeof(std::int32_t)),
                          HostBuffer(count * bytesPerVoxel(set.type))};
    std::atomic<std::size_t> read = 0;
    tbb::parallel_for_each(levelRowsOf(levels), [&](const LevelRows& band) {
        control.throwIfCancelled();
        read += readBand(set, band, fileName, arrays);
    });
    if (read != count) {
        throwDamaged(fileName, "its rows do not hold all of its particles");
    }
    return arrays;
}

} // namespace apr
