#include "engine/formats/apr/apr_origin.h"

#include "engine/base/text.h"

#include <fmt/ranges.h>

namespace apr {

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
    addIfFewer("time point", times, timePoints);
    if (region && *region != Box::whole(shape)) {
        parts.push_back(fmt::format("region {}:{},{}:{},{}:{} of {}", region->z.begin, region->z.end,
                                    region->y.begin, region->y.end, region->x.begin, region->x.end,
                                    shapeText(shape)));
    }
    if (options.acceptPartial) {
        parts.emplace_back("the readable planes, if some were not (--accept-partial)");
    }
    return fmt::format("{}", fmt::join(parts, "; "));
}

} // namespace apr
