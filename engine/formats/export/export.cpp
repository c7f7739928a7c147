#include "engine/formats/export/export.h"

#include "engine/base/path_text.h"
#include "engine/base/text.h"
#include "engine/formats/export/image_writers.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// The part of a file that a request chooses, in the mode that it asks for.
class ChosenImage final : public ImageSource {
public:
    ChosenImage(const AprImage& file, const ExportRequest& request)
        : m_file(file),
          m_mode(request.mode),
          m_description(file.description()),
          m_channels(chosenOrAll(request.channels, m_description.channelCount(), "channel",
                                 m_description.path.string())),
          m_times(chosenOrAll(request.times, m_description.timePoints, "time point",
                              m_description.path.string())) {
        m_description.channels.clear();
        for (const int channel : m_channels) {
            m_description.channels.push_back(file.description().channels[channel]);
        }
        m_description.timePoints = static_cast<int>(m_times.size());
        m_description.timeIntervalSeconds = intervalBetween(m_times, m_description.timeIntervalSeconds);
        if (m_mode == ReconstructionMode::Levels) {
            m_description.type = VoxelType::UInt8;
        }
    }

    [[nodiscard]] const SourceDescription& description() const override { return m_description; }
    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time) const override {
        return m_file.volume(m_channels.at(channel), m_times.at(time), m_mode);
    }

    [[nodiscard]] const std::vector<int>& channels() const { return m_channels; }
    [[nodiscard]] const std::vector<int>& times() const { return m_times; }

private:
    const AprImage& m_file;
    ReconstructionMode m_mode;
    SourceDescription m_description;
    std::vector<int> m_channels;
    std::vector<int> m_times;
};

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
TiffCompression compressionFor(const AprImage& file, const ExportRequest& request) {
    constexpr std::uint64_t leastVoxelsPerParticle = 8;
    const bool hasRuns = request.mode == ReconstructionMode::Levels ||
                         (request.mode == ReconstructionMode::Constant &&
                          static_cast<std::uint64_t>(file.description().shape.count()) >=
                              leastVoxelsPerParticle * file.facts().particleCount);
    return hasRuns && !request.uncompressed ? TiffCompression::Deflate : TiffCompression::None;
}

} // namespace

ExportFormat exportFormatOf(const std::filesystem::path& output) {
    const std::string extension = readers::lowerCase(output.extension().string());
    if (extension == ".tif" || extension == ".tiff") {
        return ExportFormat::OmeTiff;
    }
    if (extension == ".h5" || extension == ".hdf5") {
        return ExportFormat::Hdf5;
    }
    if (extension == ".vtkhdf") {
        return ExportFormat::ParaView;
    }
    throw SettingsError(output, "the name must end in .ome.tif, .tif, .h5 or .vtkhdf");
}

void exportApr(const AprImage& file, const ExportRequest& request, const RunControl& control) {
    const ExportFormat format = exportFormatOf(request.output);
    const ChosenImage image(file, request);
    checkSparesSource(file, request.output);
    SafeOutput output(request.output, request.overwrite);
    if (format == ExportFormat::OmeTiff) {
        writeOmeTiff(output, image, compressionFor(file, request), control);
    } else if (format == ExportFormat::Hdf5) {
        writeHdf5Image(output, image, control);
    } else {
        writeVtkHdf(output, file, image.channels(), image.times(), control);
    }
    output.commit(control);
}

fs::path exportFileOf(const fs::path& output, std::span<const SeriesFiles> all, int index) {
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

std::uint64_t estimateExportBytes(const AprImage& file, const ExportRequest& request) {
    const ChosenImage image(file, request);
    if (exportFormatOf(request.output) != ExportFormat::ParaView) {
        return imageBytes(image.description());
    }
    return file.facts().particleCount * image.times().size() *
           (vtkHdfBytesPerParticle + image.channels().size() * bytesPerVoxel(file.description().type));
}

} // namespace apr
