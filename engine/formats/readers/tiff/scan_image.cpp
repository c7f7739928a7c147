#include "engine/base/geometry.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/tiff/conventions.h"

#include <tiff.h>

namespace apr::readers {
namespace {

/// Pages run through channels, repeats of a slice, slices, the frames of the fly-back, and volumes.
struct Scan {
    std::int64_t channels = 1;
    std::int64_t repeats = 1;
    std::int64_t slices = 1;
    std::int64_t flyback = 0;
    std::optional<double> zStepUm;
    std::optional<double> intervalSeconds;
    std::vector<ChannelDescription> names;
};

/// The lines of MATLAB assignments, whose prefix depends on the version.
class Settings {
public:
    Settings(std::string_view text, std::string prefix) : m_keys(text), m_prefix(std::move(prefix)) {}

    /// The first of `keys` that has a value.
    [[nodiscard]] std::string_view text(std::initializer_list<std::string_view> keys) const {
        for (const std::string_view key : keys) {
            if (const auto value = m_keys.text(m_prefix + std::string(key));
                !value.empty() && value != "[]") {
                return value;
            }
        }
        return {};
    }
    [[nodiscard]] std::int64_t count(std::initializer_list<std::string_view> keys,
                                     std::int64_t fallback = 1) const {
        const auto value = parseInteger(text(keys));
        return value > 0 ? std::min(*value, limits::planes) : fallback;
    }
    [[nodiscard]] bool isOn(std::initializer_list<std::string_view> keys) const {
        return text(keys) == "true" || text(keys) == "1";
    }
    [[nodiscard]] std::vector<std::string_view> list(std::initializer_list<std::string_view> keys) const {
        return splitText(text(keys), "[]; ,");
    }

private:
    KeyValues m_keys;
    std::string m_prefix;
};

std::vector<ChannelDescription> channelNames(const Settings& settings,
                                             const std::vector<std::string_view>& saved) {
    // Split at its quotes, {'a' 'b'} has the names at the odd places.
    const std::vector<std::string_view> pieces = splitText(settings.text({"hChannels.channelName"}), "'");
    std::vector<ChannelDescription> names;
    for (const std::string_view number : saved) {
        const std::size_t place = 2 * static_cast<std::size_t>(parseInteger(number).value_or(0)) - 1;
        names.push_back({std::string(place < pieces.size() ? pieces[place] : ""), {}});
    }
    return names;
}

/// ScanImage 4 and later.
Scan readScan(const Settings& settings) {
    Scan scan;
    const auto saved = settings.list({"hChannels.channelSave", "channelsSave"});
    scan.channels = std::max<std::int64_t>(1, std::ssize(saved));
    scan.names = channelNames(settings, saved);
    const std::int64_t averaged = settings.count({"hScan2D.logAverageFactor", "acqNumAveragedFrames"});
    if (settings.text({"hStackManager.enable"}).empty() || settings.isOn({"hStackManager.enable"})) {
        scan.slices =
            settings.count({"hStackManager.actualNumSlices", "hStackManager.numSlices", "stackNumSlices"});
    }
    if (scan.slices == 1) {
        const auto period = parseNumber(settings.text({"hRoiManager.scanFramePeriod"}));
        scan.intervalSeconds = toSeconds(period.value_or(0) * static_cast<double>(averaged), "s");
        return scan;
    }
    scan.zStepUm = parseNumber(settings.text(
        {"hStackManager.actualStackZStepSize", "hStackManager.stackZStepSize", "stackZStepSize"}));
    if (settings.isOn({"hFastZ.enable", "fastZEnable"})) {
        const std::int64_t frames = settings.count({"hStackManager.numFramesPerVolume"}, scan.slices);
        scan.repeats = std::max<std::int64_t>(1, frames / scan.slices / averaged);
        if (settings.isOn({"hFastZ.discardFlybackFrames", "fastZDiscardFlybackFrames"})) {
            scan.flyback = settings.count({"hFastZ.numDiscardFlybackFrames", "fastZNumDiscardFrames"}, 0);
        }
        scan.flyback = std::max<std::int64_t>(
            0,
            settings.count({"hStackManager.numFramesPerVolumeWithFlyback"}, frames + scan.flyback) - frames);
        scan.intervalSeconds =
            toSeconds(1 / parseNumber(settings.text({"hRoiManager.scanVolumeRate"})).value_or(-1), "s");
    } else {
        scan.repeats = std::max<std::int64_t>(
            1, settings.count({"hStackManager.framesPerSlice", "acqNumFrames"}) / averaged);
    }
    return scan;
}

/// ScanImage 3.
Scan readLegacyScan(const Settings& settings) {
    Scan scan;
    scan.channels = settings.count({"numberOfChannelsSave"});
    scan.slices = settings.count({"numberOfZSlices"});
    if (scan.slices > 1) {
        const std::int64_t frames = settings.count({"numberOfFrames"});
        const std::int64_t averaged =
            settings.count({"numAvgFramesSave"}, settings.isOn({"averaging"}) ? frames : 1);
        scan.repeats = std::max<std::int64_t>(1, frames / averaged);
        scan.zStepUm = parseNumber(settings.text({"zStepSize"}));
    }
    return scan;
}

std::optional<Scan> findScan(std::string_view text) {
    if (text.find("state.acq.") != std::string_view::npos) {
        return readLegacyScan({text, "state.acq."});
    }
    for (const char* prefix : {"scanimage.SI.", "scanimage.SI4.", "scanimage.SI5."}) {
        if (text.find(prefix) != std::string_view::npos) {
            return readScan({text, prefix});
        }
    }
    return text.starts_with("SI.") ? std::optional(readScan({text, "SI."})) : std::nullopt;
}

} // namespace

std::optional<TiffPlan> planScanImage(const OpenedTiff& tiff) {
    const std::string software = tiff.directory.text(TIFFTAG_SOFTWARE);
    const bool inSoftware = software.starts_with("SI.");
    const std::optional<Scan> scan = findScan(inSoftware ? software : tiff.description);
    if (!scan && tiff.description.starts_with("frameNumbers")) {
        return planPlainTiff(tiff, "it comes from a version of ScanImage whose settings are not understood");
    }
    if (!scan || tiff.description.starts_with("ImageJ=")) {
        return std::nullopt;
    }
    TiffPlan plan = tiff.startPlan("ScanImage TIFF", "ScanImage settings");
    const std::vector<std::uint32_t> all = tiff.file->imagePages();
    const Index volume{scan->slices, scan->repeats, scan->channels};
    plan.setAxes(makeAxes("ZTC", volume));
    const std::int64_t kept = product(volume);
    const std::int64_t period = kept + scan->flyback * scan->channels;
    std::vector<std::uint32_t> pages;
    for (std::int64_t i = 0; i < std::ssize(all); ++i) {
        if (i % period < kept) {
            pages.push_back(all[i]);
        }
    }
    const std::int64_t volumes = divideUp(std::ssize(pages) + (tiff.file->damage().empty() ? 0 : 1), kept);
    plan.setAxes(makeAxes("TZTC", {volumes, scan->slices, scan->repeats, scan->channels}), pages);

    SourceDescription& description = plan.description;
    description.channels = scan->names;
    description.voxelSizeUm = tiff.sizeFromResolution();
    description.voxelSizeUm[0] = toVoxelSize(scan->zStepUm, "um");
    description.voxelSizeOrigin = "ScanImage settings and TIFF resolution tags";
    description.timeIntervalSeconds = scan->intervalSeconds;
    description.metadata.push_back({"scanimage_settings", inSoftware ? software : ""});
    description.metadata.push_back({"scanimage_rois", tiff.directory.text(TIFFTAG_ARTIST)});
    if (pages.size() < all.size()) {
        description.notes.push_back(
            "Fly-back frames were skipped: " + std::to_string(all.size() - pages.size()) + ".");
    }
    return plan;
}

} // namespace apr::readers
