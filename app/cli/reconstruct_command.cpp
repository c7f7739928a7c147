#include "app/cli/command.h"

#include "app/cli/option_values.h"
#include "app/cli/shared_options.h"
#include "app/cli/terminal.h"
#include "engine/base/text.h"
#include "engine/formats/export/export.h"

#include <fmt/format.h>

namespace apr::cli {
namespace {

struct ReconstructOptions {
    std::filesystem::path file;
    ExportRequest request;
    std::optional<std::vector<int>> series;
    bool acceptPartial = false;
};

ReconstructionMode parseMode(const std::string& text) {
    if (text == "constant") {
        return ReconstructionMode::Constant;
    }
    if (text == "smooth") {
        return ReconstructionMode::Smooth;
    }
    if (text == "levels") {
        return ReconstructionMode::Levels;
    }
    throw SettingsError(fmt::format("\"{}\" is not constant, smooth or levels", text));
}

int parseDownsampling(const std::string& text) {
    return 1 << halvingsOf(parseIndex(text));
}

OmeZarrVersion parseZarrVersion(const std::string& text) {
    if (text != "0.4" && text != "0.5") {
        throw SettingsError(fmt::format("\"{}\" is not 0.4 or 0.5", text));
    }
    return text == "0.4" ? OmeZarrVersion::V04 : OmeZarrVersion::V05;
}

/// The whole of a file is read without HDF5's lock. An OME-TIFF goes plane by plane, so a cache for a few
/// planes is enough, and a larger one only costs the time to fill it.
std::unique_ptr<AprFile> openFor(const std::filesystem::path& path, const ExportRequest& request) {
    auto file = std::make_unique<AprFile>(path);
    if (request.region || request.downsampling > 1) {
        return file;
    }
    const Shape shape = file->description().shape;
    const std::size_t cacheBytes = exportFormatOf(request.output) == ExportFormat::OmeTiff
                                       ? std::clamp(std::size_t{12} * shape.y * shape.x,
                                                    std::size_t{48} << 20, AprFile::defaultCacheBytes)
                                       : AprFile::defaultCacheBytes;
    return std::make_unique<AprFile>(path, cacheBytes, ReadPattern::Once);
}

void writeExport(const AprImage& image, const ExportRequest& request, const std::stop_token& stop) {
    ProgressBar bar;
    const std::uint64_t bytes =
        exportApr(image, request, {stop, [&bar](double share) { bar.show(share, "writing"); }});
    bar.clear();
    printResult(fmt::format("{}: {:.1f} MB", request.output.string(), static_cast<double>(bytes) / 1e6));
}

/// One series that fails does not stop the rest.
ExitStatus writeEachSeries(const ReconstructOptions& options, const std::stop_token& stop) {
    const std::vector<SeriesFiles> all = seriesAt(options.file);
    const std::vector<int> chosen =
        chosenOrAll(options.series.value_or(std::vector<int>()), static_cast<int>(all.size()), "series",
                    options.file.string());
    ExitStatus status = ExitStatus::Done;
    for (const int index : chosen) {
        try {
            const auto [image, gaps] = openAprSeries(options.file, all, index, {stop, {}});
            if (!gaps.empty() && !options.acceptPartial) {
                throw InputError(options.file,
                                 gaps + ". The others can be joined without a gap (--accept-partial).");
            }
            if (!gaps.empty()) {
                printNote("note: " + gaps);
            }
            ExportRequest request = options.request;
            request.output = chosen.size() > 1 ? exportFileOf(request.output, all, index) : request.output;
            writeExport(*image, request, stop);
        } catch (const InputError& error) {
            printError(withAdvice(error.message()));
            status = ExitStatus::Failed;
        }
    }
    return status;
}

ExitStatus reconstruct(const ReconstructOptions& options, const std::stop_token& stop) {
    const ExportRequest& request = options.request;
    if (exportFormatOf(request.output) == ExportFormat::ParaView &&
        request.mode != ReconstructionMode::Constant) {
        throw SettingsError("--mode does not apply to .vtkhdf, which holds each particle's value and level");
    }
    if (exportFormatOf(request.output) != ExportFormat::OmeZarr &&
        request.zarrVersion != OmeZarrVersion::V04) {
        throw SettingsError("--zarr-version applies only to an output that ends in .ome.zarr");
    }
    if (std::error_code missing; std::filesystem::is_directory(options.file, missing)) {
        return writeEachSeries(options, stop);
    }
    if (options.series) {
        throw SettingsError("--series needs a folder of .apr files");
    }
    writeExport(*openFor(options.file, request), request, stop);
    return ExitStatus::Done;
}

} // namespace

Command reconstructCommand() {
    const auto options = std::make_shared<ReconstructOptions>();
    ExportRequest& request = options->request;
    return {"reconstruct",
            "Turn an .apr file or a folder of them back into voxels, or export the particles",
            "Examples:\n  apr reconstruct cells.apr -o cells.ome.tif\n"
            "  apr reconstruct brain.apr -o brain.ome.zarr\n"
            "  apr reconstruct brain.apr -o cell.ome.tif --region 40:90,1200:1500,800:1100\n"
            "  apr reconstruct brain.apr -o overview.ome.tif --downsample 8\n"
            "  apr reconstruct cells.apr -o cells.h5 --mode smooth --channels 0\n"
            "  apr reconstruct cells.apr -o cells.vtkhdf\n  apr reconstruct converted -o plate.ome.tif",
            {{"FILE", "", "An .apr file, ours or LibAPR's, or a folder, whose series get an output each",
              &options->file, true},
             {"-o,--output", "FILE",
              ".ome.tif or .tif (OME-TIFF), .ome.zarr (a pyramid), .h5 (HDF5), or .vtkhdf (particles for "
              "ParaView)",
              &request.output, true},
             {"--mode", "MODE", "constant (the default), smooth, or levels",
              [&request](const std::string& text) { request.mode = parseMode(text); }},
             seriesListOption(options->series),
             {"--accept-partial", "", "Join the time points of a folder although some are missing",
              &options->acceptPartial},
             indexListOption("--channels", "Such as 0,2; default: all", request.channels),
             indexListOption("--times", "Such as 0-9; default: all", request.times),
             {"--region", "Z0:Z1,Y0:Y1,X0:X1",
              "In the file's own voxels. Each end is left out, as in Python; : is a whole axis",
              [&request](const std::string& text) { request.region = parseRegion(text); }},
             {"--downsample", "N", "Each voxel is the mean of N × N × N, where N is 2, 4, 8, …",
              [&request](const std::string& text) { request.downsampling = parseDownsampling(text); }},
             {"--zarr-version", "0.4|0.5", "Of OME-Zarr. Default: 0.4, which most viewers read",
              [&request](const std::string& text) { request.zarrVersion = parseZarrVersion(text); }},
             {"--uncompressed", "", "Never compress, so that an OME-TIFF can be memory-mapped",
              &request.uncompressed},
             {"--overwrite", "", "Replace an existing file, or an OME-Zarr that was exported before",
              &request.overwrite}},
            [options](const std::stop_token& stop) { return reconstruct(*options, stop); }};
}

} // namespace apr::cli
