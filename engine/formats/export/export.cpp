#include "engine/formats/export/export.h"

#include "engine/base/path_text.h"
#include "engine/base/text.h"
#include "engine/formats/export/image_writers.h"
#include "engine/formats/export/ome_zarr_writer.h"
#include "engine/formats/export/vtkhdf_writer.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// A shell completes the name of a folder with a slash.
fs::path withoutSlash(const fs::path& output) {
    return output.has_filename() ? output : output.parent_path();
}

ChosenImage chosenBy(const AprImage& file, ExportRequest request, const RunControl& control) {
    const ExportFormat format = exportFormatOf(request.output);
    if (format == ExportFormat::ParaView && request.downsampling != 1) {
        throw SettingsError(request.output, "it gets the particles themselves, which cannot be downsampled");
    }
    request.output = format == ExportFormat::OmeZarr ? withoutSlash(request.output) : request.output;
    return {file, std::move(request), control.stop};
}

/// Where the source of a file may be now.
void addPlacesOfSource(const AprOrigin& origin, const fs::path& file, const fs::path& output,
                       std::map<fs::path, AprOrigin>& places) {
    const fs::path recorded = sourceLocation(origin.path);
    places.try_emplace(origin.path, origin);
    // It may have moved together with the .apr file.
    places.try_emplace(file.parent_path() / recorded.filename(), origin);
    // Release 1.0.0 recorded a name that is not UTF-8 with replacement characters, so the output or one of
    // its folders may be the source without seeming so.
    std::error_code missing;
    for (fs::path above = fs::canonical(output, missing); above.has_relative_path();
         above = above.parent_path()) {
        const fs::path guess = above.parent_path() / recorded.filename();
        for (const fs::path& candidate : {above, guess}) {
            const std::string seen = withReplacementCharacters(candidate.string());
            if (seen != candidate.string() && fs::path(seen).filename() == recorded.filename()) {
                places.try_emplace(candidate, origin);
            }
        }
    }
}

/// Whether `output` is a file of any series of the source at `place`.
bool belongsTo(const fs::path& place, const AprOrigin& origin, const fs::path& output) {
    std::error_code missing;
    const auto isOutput = [&](const fs::path& other) { return fs::equivalent(output, other, missing); };
    bool found = isOutput(sourceLocation(place));
    SourceOptions options = origin.options;
    options.acceptPartial = true;
    for (int series = 0, count = 1; !found && series < count; ++series) {
        options.series = series;
        try {
            const auto source = openSource(place, options);
            count = static_cast<int>(source->description().series.size());
            found = std::ranges::any_of(source->description().files, isOutput);
        } catch (const Error&) {
            // A source that is gone needs no protection, but the series that was converted may still open.
            count = std::max(count,
                             std::min<int>(origin.options.series.value_or(0), readers::limits::series) + 1);
        }
    }
    return found;
}

void checkSparesSource(const AprImage& image, const fs::path& output) {
    std::error_code missing;
    if (!fs::exists(output, missing)) {
        return;
    }
    bool isNeeded = false;
    std::map<fs::path, AprOrigin> places;
    for (const fs::path& file : image.description().files) {
        isNeeded = isNeeded || fs::equivalent(output, file, missing);
        if (const std::optional<AprOrigin> origin = AprFile(file).facts().origin;
            origin && !places.contains(origin->path)) {
            addPlacesOfSource(*origin, file, output, places);
        }
    }
    if (isNeeded || std::ranges::any_of(places, [&](const auto& place) {
            return belongsTo(place.first, place.second, output);
        })) {
        throw OutputError(output,
                          "it is what this export is made from, or its raw data; choose another name");
    }
}

/// Runs of equal voxels deflate faster than they can be written. Noise and gradients do not.
TiffCompression compressionFor(const ChosenImage& image) {
    const AprImage& file = image.file();
    const ExportRequest& request = image.request();
    constexpr std::uint64_t leastVoxelsPerParticle = 2;
    const bool hasRuns = request.mode == ReconstructionMode::Levels ||
                         (request.mode == ReconstructionMode::Constant &&
                          static_cast<std::uint64_t>(
                              downsampledShape(file.description().shape, request.downsampling).count()) >=
                              leastVoxelsPerParticle * file.facts().particleCount);
    return hasRuns && !request.uncompressed ? TiffCompression::Deflate : TiffCompression::None;
}

} // namespace

ExportFormat exportFormatOf(const std::filesystem::path& output) {
    const std::string extension = readers::lowerCase(withoutSlash(output).extension().string());
    if (extension == ".tif" || extension == ".tiff") {
        return ExportFormat::OmeTiff;
    }
    if (extension == ".zarr") {
        return ExportFormat::OmeZarr;
    }
    if (extension == ".h5" || extension == ".hdf5") {
        return ExportFormat::Hdf5;
    }
    if (extension == ".vtkhdf") {
        return ExportFormat::ParaView;
    }
    throw SettingsError(output, "the name must end in .ome.tif, .tif, .ome.zarr, .h5 or .vtkhdf");
}

std::uint64_t exportApr(const AprImage& file, const ExportRequest& request, const RunControl& control) {
    const ExportFormat format = exportFormatOf(request.output);
    const ChosenImage image = chosenBy(file, request, control);
    checkSparesSource(file, image.request().output);
    if (format == ExportFormat::OmeZarr) {
        return writeOmeZarr(image, control);
    }
    SafeOutput output(request.output, request.overwrite);
    if (format == ExportFormat::OmeTiff) {
        writeOmeTiff(output, image, compressionFor(image), control);
    } else if (format == ExportFormat::Hdf5) {
        writeHdf5Image(output, image, control);
    } else {
        writeVtkHdf(output, image, control);
    }
    output.commit(control);
    return fs::file_size(request.output);
}

fs::path exportFileOf(const fs::path& chosenOutput, std::span<const SeriesFiles> all, int index) {
    const fs::path output = withoutSlash(chosenOutput);
    const auto shared = [](const std::string& name) { return name.substr(0, name.rfind("_s")); };
    const std::string common = shared(all.front().name);
    const bool ofOneSource = std::ranges::all_of(all, [&](const SeriesFiles& series) {
        return shared(series.name) == common && series.name != common;
    });
    const std::string& own = all[index].name;
    fs::path stem = output.stem();
    const std::string ome = stem.extension() == ".ome" ? ".ome" : "";
    stem = ome.empty() ? stem : stem.stem();
    return output.parent_path() / (stem.string() + (ofOneSource ? own.substr(common.size()) : "_" + own) +
                                   ome + output.extension().string());
}

Shape exportedShape(const AprImage& file, const ExportRequest& request) {
    return chosenBy(file, request, {}).description().shape;
}

std::uint64_t estimateExportBytes(const AprImage& file, const ExportRequest& request,
                                  const RunControl& control) {
    const ExportFormat format = exportFormatOf(request.output);
    const ChosenImage image = chosenBy(file, request, control);
    if (format == ExportFormat::OmeTiff) {
        return estimateOmeTiffBytes(image, compressionFor(image), control);
    }
    if (format == ExportFormat::OmeZarr) {
        return estimateOmeZarrBytes(image, control);
    }
    return format == ExportFormat::Hdf5 ? imageBytes(image.description())
                                        : estimateVtkHdfBytes(image, control);
}

} // namespace apr
