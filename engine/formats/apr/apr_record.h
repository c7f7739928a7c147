#pragma once

#include "engine/base/parameters.h"
#include "engine/formats/readers/image_source.h"

namespace apr {

/// The version of the `apr_studio` attribute that this release writes, and the newest that it reads.
inline constexpr int aprFormatVersion = 1;

/// How one stored channel was made.
struct ChannelRecord {
    int sourceChannel = 0;
    Thresholds thresholds;
    bool steers = true;
    /// Estimates in the units of the voxels; 0 if none was made.
    double noise = 0.0;
    double background = 0.0;
    /// Q, if the values are rounded to steps of their noise.
    std::optional<float> quantize = {};
    /// For each time point, the noise by which it was guarded and quantized; empty if the file was neither.
    /// The writer takes them from the particles.
    std::vector<NoiseCurve> noiseCurves = {};
};

/// What an .apr file keeps beside its particles.
struct AprRecord {
    /// The whole source, before any selection. Its metadata is stored verbatim.
    SourceDescription source;
    /// What the source was opened with, so that verification opens it the same way.
    SourceOptions sourceOptions;
    /// The converted part of the source, if not all of it.
    std::optional<Box> region;
    /// One for each channel of the particles.
    std::vector<ChannelRecord> channels{{}};
    MethodParameters method;
    /// The settings as a JSON object, in the form of a preset.
    std::string settingsJson = "{}";
    /// Any text by which a later run can tell that it would make the same file.
    std::string fingerprint;
};

} // namespace apr
