#include "engine/formats/readers/folder/own_numbers.h"

#include "engine/base/text.h"
#include "engine/formats/readers/text/plain_text.h"

#include <algorithm>
#include <set>

namespace apr::readers {
namespace {

/// The numbers that stand at one place of every name.
struct Counter {
    /// The letters before them, in lower case.
    std::string label;
    std::vector<int> values;

    [[nodiscard]] bool countsTime() const {
        return label == "t" || label == "tp" || label == "tl" || label == "tm" || label == "cycle" ||
               label.ends_with("time") || label == "timepoint";
    }
};

std::vector<Counter> countersIn(const std::vector<std::string>& names) {
    constexpr std::string_view digits = "0123456789";
    std::vector<Counter> counters;
    for (std::size_t row = 0; row < names.size(); ++row) {
        const std::string name = lowerCase(names[row]);
        auto searched = counters.begin();
        for (std::string_view rest = name; rest.find_first_of(digits) != std::string_view::npos;) {
            std::string_view label = rest.substr(0, rest.find_first_of(digits));
            rest.remove_prefix(label.size());
            const std::string_view number = rest.substr(0, rest.find_first_not_of(digits));
            rest.remove_prefix(number.size());
            label = label.substr(0, label.find_last_not_of("_-= ") + 1);
            label.remove_prefix(label.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1);
            const std::optional<int> value = toNumber<int>(number);
            if (value && row == 0) {
                counters.push_back({std::string(label), {*value}});
            } else if (value) {
                // A number that only some names have, as in Cy5, counts nothing.
                const auto same = std::ranges::find(searched, counters.end(), label, &Counter::label);
                if (same != counters.end()) {
                    same->values.push_back(*value);
                    searched = same + 1;
                }
            }
        }
    }
    std::erase_if(counters, [&](const Counter& counter) { return counter.values.size() != names.size(); });
    return counters;
}

std::optional<TimeNumbering> timeNumberingOf(std::vector<Counter> counters, int timePoints) {
    std::ranges::stable_partition(counters, &Counter::countsTime);
    for (const Counter& counter : counters) {
        const std::set<int> values(counter.values.begin(), counter.values.end());
        // The last time points of an interrupted acquisition have files but are left out.
        const bool fits = counter.countsTime() ? std::ssize(values) >= timePoints
                                               : std::ssize(values) == timePoints && timePoints > 1;
        if (!fits) {
            continue;
        }
        const int first = *values.begin();
        const TimeNumbering numbering{first, values.size() > 1 ? *std::next(values.begin()) - first : 1};
        int time = 0;
        if (std::all_of(values.begin(), std::next(values.begin(), timePoints),
                        [&](int value) { return numbering.timeOf(value) == time++; })) {
            return numbering;
        }
    }
    return std::nullopt;
}

/// Only where a single number tells the series apart.
std::vector<int> seriesNumbersOf(const std::vector<SeriesDescription>& series) {
    std::vector<std::string> names;
    std::ranges::transform(series, std::back_inserter(names), &SeriesDescription::name);
    std::vector<Counter> counters = countersIn(names);
    std::erase_if(counters, [](const Counter& counter) {
        return std::ranges::min(counter.values) == std::ranges::max(counter.values);
    });
    const bool rises =
        counters.size() == 1 && std::ranges::adjacent_find(counters.front().values, std::greater_equal()) ==
                                    counters.front().values.end();
    return rises ? counters.front().values : std::vector<int>();
}

} // namespace

void findOwnNumbers(SourceDescription& description) {
    std::vector<std::string> names;
    for (const std::filesystem::path& file : description.files) {
        const std::string& whole = file.native();
        const std::string& folder = description.path.native();
        names.push_back(whole.starts_with(folder) ? whole.substr(folder.size()) : file.filename().string());
    }
    description.timeNumbering = timeNumberingOf(countersIn(names), description.timePoints);
    description.seriesNumbers = seriesNumbersOf(description.series);
}

} // namespace apr::readers
