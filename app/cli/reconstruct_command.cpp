#include "app/cli/command.h"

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

void writeExport(const AprImage& image, const ExportRequest& request, const std::stop_token& stop) {
    ProgressBar bar;
    exportApr(image, request, {stop, [&bar](double share) { bar.show(share, "writing"); }});
    bar.clear();
    printResult(fmt::format("{}: {:.1f} MB", request.output.string(),
                            static_cast<double>(std::filesystem::file_size(request.output)) / 1e6));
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
    if (std::error_code missing; std::filesystem::is_directory(options.file, missing)) {
        return writeEachSeries(options, stop);
    }
    if (options.series) {
        throw SettingsError("--series needs a folder of .apr files");
    }
    writeExport(AprFile(options.file), request, stop);
    return ExitStatus::Done;
}

} // namespace

Command reconstructCommand() {
    const auto options = std::make_shared<ReconstructOptions>();
    ExportRequest& request = options->request;
    return {"reconstruct",
            "Turn an .apr file or a folder of them back into voxels, or export the particles",
            "Examples:\n  apr reconstruct cells.apr -o cells.ome.tif\n"
            "  apr reconstruct cells.apr -o cells.h5 --mode smooth --channels 0\n"
            "  apr reconstruct cells.apr -o cells.vtkhdf\n  apr reconstruct converted -o plate.ome.tif",
            {{"FILE", "", "An .apr file, ours or LibAPR's, or a folder, whose series get an output each",
              &options->file, true},
             {"-o,--output", "FILE",
              ".ome.tif or .tif (OME-TIFF), .h5 (HDF5), or .vtkhdf (particles for ParaView)", &request.output,
              true},
             {"--mode", "MODE", "constant (the default), smooth, or levels",
              [&request](const std::string& text) { request.mode = parseMode(text); }},
             seriesListOption(options->series),
             {"--accept-partial", "", "Join the time points of a folder although some are missing",
              &options->acceptPartial},
             indexListOption("--channels", "Such as 0,2; default: all", request.channels),
             indexListOption("--times", "Such as 0-9; default: all", request.times),
             {"--uncompressed", "", "Never compress the OME-TIFF, so that it can be memory-mapped",
              &request.uncompressed},
             {"--overwrite", "", "Replace an existing file", &request.overwrite}},
            [options](const std::stop_token& stop) { return reconstruct(*options, stop); }};
}

} // namespace apr::cli
