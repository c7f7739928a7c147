#include "engine/formats/export/export.h"

#include "engine/base/text.h"
#include "engine/formats/export/image_writers.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

namespace apr {
namespace {

namespace fs = std::filesystem;

/// The part of a file that a request chooses, in the mode that it asks for.
class ChosenImage final : public ImageSource {
public:
    ChosenImage(const AprFile& file, const ExportRequest& request)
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
    const AprFile& m_file;
    ReconstructionMode m_mode;
    SourceDescription m_description;
    std::vector<int> m_channels;
    std::vector<int> m_times;
};

/// Every file of the source, as far as it can still be found.
std::vector<fs::path> rawFilesOf(const AprFile& file) {
    const std::optional<AprOrigin>& origin = file.facts().origin;
    if (!origin) {
        return {};
    }
    // It may have moved together with the .apr file.
    const fs::path recorded = sourceLocation(origin->path);
    const fs::path beside = file.description().path.parent_path() / recorded.filename();
    std::vector<fs::path> files{recorded, beside};
    for (const fs::path& source : {origin->path, beside}) {
        try {
            std::ranges::copy(openSource(source, origin->options)->description().files,
                              std::back_inserter(files));
        } catch (const Error&) {
            // A source that is gone needs no protection.
            continue;
        }
    }
    return files;
}

void checkSparesSource(const AprFile& file, const fs::path& output) {
    std::error_code missing;
    const auto isOutput = [&](const fs::path& other) { return fs::equivalent(output, other, missing); };
    if (fs::exists(output, missing) &&
        (isOutput(file.description().path) || std::ranges::any_of(rawFilesOf(file), isOutput))) {
        throw OutputError(output,
                          "it is what this export is made from, or its raw data; choose another name");
    }
}

/// Runs of equal voxels deflate faster than they can be written. Noise and gradients do not.
TiffCompression compressionFor(const AprFile& file, const ExportRequest& request) {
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

void exportApr(const AprFile& file, const ExportRequest& request, const RunControl& control) {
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

std::uint64_t estimateExportBytes(const AprFile& file, const ExportRequest& request) {
    const ChosenImage image(file, request);
    if (exportFormatOf(request.output) != ExportFormat::ParaView) {
        return imageBytes(image.description());
    }
    return file.facts().particleCount * image.times().size() *
           (vtkHdfBytesPerParticle + image.channels().size() * bytesPerVoxel(file.description().type));
}

} // namespace apr
