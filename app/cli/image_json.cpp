#include "app/cli/image_json.h"

#include "engine/formats/apr/apr_summary.h"
#include "engine/formats/readers/description_text.h"

#include <nlohmann/json.hpp>

namespace apr::cli {

nlohmann::json imageToJson(const ImageSource& image, bool withMetadata, OptionSpelling spell) {
    using nlohmann::json;
    const SourceDescription& description = image.description();
    json report = descriptionToJson(description);
    report["path"] = description.path.string();
    report["file_count"] = description.files.size();
    report["notes"] = json::array();
    for (const Message& note : description.notes) {
        report["notes"].push_back(withAdvice(note, spell));
    }
    for (const SeriesDescription& series : description.series) {
        report["series_list"].push_back({{"name", series.name}, {"summary", series.summary}});
    }
    if (withMetadata) {
        report["metadata"] = json::object();
        for (const MetadataText& entry : description.metadata) {
            report["metadata"][entry.name] = entry.text;
        }
    }
    if (const auto* aprImage = dynamic_cast<const AprImage*>(&image)) {
        report["apr"] = aprSummaryToJson(*aprImage);
    }
    return report;
}

} // namespace apr::cli
