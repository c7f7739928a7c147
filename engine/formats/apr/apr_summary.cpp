#include "engine/formats/apr/apr_summary.h"

#include "engine/base/json_values.h"
#include "engine/base/text.h"
#include "engine/formats/apr/apr_facts.h"
#include "engine/formats/apr/studio_attribute.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace apr {
namespace {

using Json = nlohmann::json;

/// Particles are counted in the first channel and time point.
struct Savings {
    std::vector<std::uint64_t> perLevel;
    std::uint64_t particles;
    double voxelsPerParticle;
    double sizeRatio;

    explicit Savings(const AprImage& file)
        : perLevel(file.particlesPerLevel(0, 0)), particles(file.facts().particleCount) {
        const SourceDescription& image = file.description();
        const auto voxels = static_cast<double>(image.shape.count());
        voxelsPerParticle = voxels / static_cast<double>(particles);
        sizeRatio = voxels * image.timePoints * image.channelCount() *
                    static_cast<double>(bytesPerVoxel(image.type)) /
                    static_cast<double>(file.facts().fileBytes);
    }
};

std::string thresholdsText(const Thresholds& thresholds) {
    std::string text =
        fmt::format("weakest edge {:.4g}, contrast floor {:.4g}", thresholds.gradient, thresholds.scaleFloor);
    if (thresholds.scaleCutoff > 0) {
        text += fmt::format(", contrast cut-off {:.4g}", thresholds.scaleCutoff);
    }
    if (thresholds.intensity != Thresholds::noIntensityThreshold) {
        text += fmt::format(", background level {:.6g}", thresholds.intensity);
    }
    return text;
}

std::optional<float> quantizeOf(const AprFacts& facts) {
    return facts.quantization ? facts.quantization : facts.channels.front().quantize;
}

void addChannelLines(const AprFacts& facts, std::size_t index, std::vector<SummaryLine>& lines) {
    const std::string suffix = facts.channels.size() > 1 ? fmt::format(", channel {}", index) : "";
    const ChannelRecord& channel = facts.channels[index];
    if (!channel.thresholds.guardOnly) {
        lines.emplace_back("Thresholds" + suffix, thresholdsText(channel.thresholds));
    }
    const std::optional<float> guard = channel.thresholds.guard;
    lines.emplace_back("Guard" + suffix, guard ? fmt::format("{:.4g} × noise", *guard) : "off");
    if (channel.noise > 0) {
        lines.emplace_back("Noise" + suffix, fmt::format("{:.4g} on a background of {:.6g}", channel.noise,
                                                         channel.background));
    }
    if (index < facts.measuredErrors.size()) {
        const MeasuredError& error = facts.measuredErrors[index];
        lines.emplace_back("Measured error" + suffix,
                           fmt::format("RMSE {:.4g}, largest {:.4g}, PSNR {:.1f} dB", error.rmse,
                                       error.largest, error.psnrDb));
        lines.emplace_back("Verdict" + suffix, verdictText(std::array{ChannelVerdict{0, error}}));
    }
}

} // namespace

std::vector<SummaryLine> aprSummary(const AprImage& file) {
    const AprFacts& facts = file.facts();
    const Savings savings(file);
    const std::optional<float> quantize = quantizeOf(facts);
    std::vector<SummaryLine> lines{
        {"Written by", facts.writtenBy},
        {"Particles",
         fmt::format("{}, {:.1f} voxels per particle{}", savings.particles, savings.voxelsPerParticle,
                     file.description().timePoints > 1 ? ", at the first time point" : "")},
        {"Per level", fmt::format("{} (largest particles first)",
                                  fmt::join(std::span(savings.perLevel).subspan(1), ", "))},
        {"File size",
         fmt::format("{} bytes, {:.1f}% of the voxels' size", facts.fileBytes, 100 / savings.sizeRatio)},
        {"Tree", facts.hasTree ? "yes" : "no"},
        {"Quantize values", quantize ? fmt::to_string(*quantize) : "off"},
        {"Method",
         fmt::format("allowed error {}, smoothing {}, contrast window {}", facts.method.relativeError,
                     facts.method.fields.smoothing, facts.method.fields.window)}};
    for (std::size_t index = 0; index < facts.channels.size(); ++index) {
        addChannelLines(facts, index, lines);
    }
    if (facts.origin) {
        lines.emplace_back("Converted from", facts.origin->path.string());
        if (const std::string part = facts.origin->partText(); !part.empty()) {
            lines.emplace_back("Holds only", part);
        }
    }
    return lines;
}

Json aprSummaryToJson(const AprImage& file) {
    const AprFacts& facts = file.facts();
    const Savings savings(file);
    Json channels = Json::array();
    for (std::size_t index = 0; index < facts.channels.size(); ++index) {
        channels.push_back(channelRecordToJson(facts.channels[index]));
        if (index < facts.measuredErrors.size()) {
            channels.back()["measured_error"] = measuredErrorToJson(facts.measuredErrors[index]);
        }
    }
    const std::string part = facts.origin ? facts.origin->partText() : "";
    return {{"written_by", facts.writtenBy},
            {"particles", savings.particles},
            {"particles_per_level", savings.perLevel},
            {"voxels_per_particle", savings.voxelsPerParticle},
            {"file_bytes", facts.fileBytes},
            {"size_ratio", savings.sizeRatio},
            {"tree", facts.hasTree},
            {"quantize", valueOrNull(quantizeOf(facts))},
            {"relative_error", facts.method.relativeError},
            {"smoothing", facts.method.fields.smoothing},
            {"channels", channels},
            {"source", facts.origin ? Json(facts.origin->path.string()) : Json()},
            {"part_of_source", part.empty() ? Json() : Json(part)},
            {"settings", facts.origin ? Json::parse(facts.settingsJson) : Json()}};
}

std::string AprOrigin::partText() const {
    std::vector<std::string> parts;
    const auto addIfFewer = [&parts](std::string_view what, const std::vector<int>& indices, int count) {
        if (std::ssize(indices) < count) {
            parts.push_back(fmt::format("{}{} {} of {}", what, indices.size() > 1 ? "s" : "",
                                        indexListText(indices), count));
        }
    };
    addIfFewer("series", {options.series.value_or(0)}, seriesCount);
    addIfFewer("channel", channels, channelCount);
    std::vector<int> numbers = times;
    for (int& number : numbers) {
        number = timeNumbering.value_or(TimeNumbering()).numberOf(number);
    }
    addIfFewer("time point", numbers, timePoints);
    if (region && *region != Box::whole(shape)) {
        parts.push_back(fmt::format("the crop z {} to {}, y {} to {}, x {} to {} of {}", region->z.begin,
                                    region->z.end - 1, region->y.begin, region->y.end - 1, region->x.begin,
                                    region->x.end - 1, shapeText(shape)));
    }
    if (options.acceptPartial) {
        parts.emplace_back("the readable planes, if some were not");
    }
    return fmt::format("{}", fmt::join(parts, "; "));
}

} // namespace apr
