#include "app/cli/command.h"

#include "app/cli/shared_options.h"
#include "app/cli/terminal.h"
#include "engine/formats/export/export.h"

#include <fmt/format.h>

namespace apr::cli {
namespace {

struct ReconstructOptions {
    std::filesystem::path file;
    ExportRequest request;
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

ExitStatus writeExport(const ReconstructOptions& options, const std::stop_token& stop) {
    const ExportRequest& request = options.request;
    if (exportFormatOf(request.output) == ExportFormat::ParaView &&
        request.mode != ReconstructionMode::Constant) {
        throw SettingsError("--mode does not apply to .vtkhdf, which holds each particle's value and level");
    }
    ProgressBar bar;
    exportApr(AprFile(options.file), request, {stop, [&bar](double share) { bar.show(share, "writing"); }});
    bar.clear();
    printResult(fmt::format("{}: {:.1f} MB", request.output.string(),
                            static_cast<double>(std::filesystem::file_size(request.output)) / 1e6));
    return ExitStatus::Done;
}

} // namespace

Command reconstructCommand() {
    const auto options = std::make_shared<ReconstructOptions>();
    ExportRequest& request = options->request;
    return {"reconstruct",
            "Turn an .apr file back into voxels, or export its particles",
            "Examples:\n  apr reconstruct cells.apr -o cells.ome.tif\n"
            "  apr reconstruct cells.apr -o cells.h5 --mode smooth --channels 0\n"
            "  apr reconstruct cells.apr -o cells.vtkhdf",
            {{"FILE", "", "The .apr file, ours or LibAPR's", &options->file, true},
             {"-o,--output", "FILE",
              ".ome.tif or .tif (OME-TIFF), .h5 (HDF5), or .vtkhdf (particles for ParaView)", &request.output,
              true},
             {"--mode", "MODE", "constant (the default), smooth, or levels",
              [&request](const std::string& text) { request.mode = parseMode(text); }},
             indexListOption("--channels", "Such as 0,2; default: all", request.channels),
             indexListOption("--times", "Such as 0-9; default: all", request.times),
             {"--uncompressed", "", "Never compress the OME-TIFF, so that it can be memory-mapped",
              &request.uncompressed},
             {"--overwrite", "", "Replace an existing file", &request.overwrite}},
            [options](const std::stop_token& stop) { return writeExport(*options, stop); }};
}

} // namespace apr::cli
