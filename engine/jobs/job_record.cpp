#include "engine/jobs/job_record.h"

#include "engine/tuning/settings/settings_json.h"

#include <nlohmann/json.hpp>

namespace apr {

AprRecord recordFor(const OpenedJob& opened, const SeriesThresholds& thresholds, const OutputFile& output) {
    AprRecord record;
    record.source = opened.source->description();
    record.sourceOptions = opened.job.source;
    if (opened.series.shape() != opened.series.sourceShape) {
        record.region = opened.series.region;
    }
    record.channels.clear();
    for (std::size_t i = 0; i < thresholds.channels.size(); ++i) {
        const ChannelThresholds& found = thresholds.channels[i];
        record.channels.push_back({opened.series.channels[i].index, found.thresholds,
                                   opened.outline.channels[i].steers, found.estimate.noise,
                                   found.estimate.background});
    }
    record.method = opened.job.settings.method;
    record.settingsJson = settingsToJson(withAbsolutePaths(opened.job).settings)
                              .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    record.fingerprint = opened.fingerprint(output);
    record.quantization = opened.job.settings.quantize;
    return record;
}

} // namespace apr
