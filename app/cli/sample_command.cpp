#include "app/cli/command.h"

#include "app/cli/option_values.h"
#include "app/cli/terminal.h"
#include "engine/base/errors.h"
#include "engine/base/safe_output.h"
#include "engine/base/text.h"
#include "engine/formats/specimen/specimen.h"

#include <fmt/format.h>

namespace apr::cli {
namespace {

struct SampleCommandOptions {
    std::filesystem::path output;
    bool overwrite = false;
    bool crowded = false;
    SpecimenOptions specimen = showcaseSpecimen;
};

Shape parseShape(const std::string& text) {
    const std::vector<int> lengths = parseIndexList(text);
    if (lengths.size() != 3) {
        throw SettingsError(fmt::format("\"{}\" is not three lengths Z,Y,X", text));
    }
    return {lengths[0], lengths[1], lengths[2]};
}

ExitStatus writeSample(const SampleCommandOptions& options, const std::stop_token& stop) {
    // Refuses an existing file, which writeSpecimen() would replace.
    const SafeOutput trial(options.output, options.overwrite);
    ProgressBar bar;
    SpecimenOptions specimen = options.specimen;
    specimen.density = options.crowded ? SpecimenDensity::Crowded : specimen.density;
    writeSpecimen(options.output, specimen, {stop, [&bar](double share) { bar.show(share, "writing"); }});
    bar.clear();
    printResult(fmt::format("{}: {} voxels (z, y, x) of uint16", options.output.string(),
                            shapeText(options.specimen.shape)));
    return ExitStatus::Done;
}

} // namespace

Command sampleCommand() {
    const auto options = std::make_shared<SampleCommandOptions>();
    SpecimenOptions& specimen = options->specimen;
    return {"sample",
            "Write a synthetic stack of nuclei and fibres under noise",
            "Example:\n  apr sample -o sample.tif",
            {{"-o,--output", "FILE.tif", "The TIFF file to write", &options->output, true},
             {"--shape", "Z,Y,X", "Writes a stack of small objects and of this size, as for benchmarks",
              [&specimen](const std::string& text) {
                  specimen.shape = parseShape(text);
                  specimen.density = SpecimenDensity::Medium;
              }},
             {"--crowded", "", "Packs those objects as densely as in real tissue", &options->crowded},
             {"--seed", "N", "Another number gives another specimen",
              [&specimen](const std::string& text) { specimen.seed = parseIndex(text); }},
             {"--overwrite", "", "Replace an existing file", &options->overwrite}},
            [options](const std::stop_token& stop) { return writeSample(*options, stop); }};
}

} // namespace apr::cli
