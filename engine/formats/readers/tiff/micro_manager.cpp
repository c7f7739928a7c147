#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/json.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/tiff/conventions.h"
#include "engine/formats/readers/tiff/ndtiff_index.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <map>
#include <ranges>
#include <set>

// Micro-Manager writes its OME-XML last, so an interrupted acquisition has none; NDTiff files never have one.
// The summary after the TIFF header, and NDTiff's index or the JSON of each plane, then say where the planes
// belong.

namespace apr::readers {
namespace {

struct TaggedPlane {
    PlaneLocation location;
    /// The series, time, channel and z. NDTiff may give names or negative numbers.
    std::array<Json, 4> place;
};

std::string summaryText(const TiffStream& stream) {
    constexpr std::uint32_t summaryMark = 2355492;
    const std::string head = stream.file.head(40);
    // NDTiff 2, NDTiff 3 and MMStack, in this order.
    for (const std::size_t at : {16, 20, 32}) {
        if (head.size() == 40 && numberAt<std::uint32_t>(head, at, stream.order) == summaryMark) {
            return stream.file.text(at + 8, numberAt<std::uint32_t>(head, at + 4, stream.order));
        }
    }
    return {};
}

/// Older versions write numbers as strings.
std::optional<double> numberIn(const Json& object, std::string_view key) {
    const Json& value = member(object, key);
    return value.is_string() ? parseNumber(textOf(value)) : numberOf(value);
}

std::array<Json, 4> placeOf(const Json& axes, const Json& plane) {
    const auto along = [&](std::string_view axis, std::string_view key) -> Json {
        const Json& value = member(axes, axis);
        return value.is_string() || value.is_number() ? value : Json(numberIn(plane, key).value_or(0));
    };
    // NDTiff allows any axes, such as the rows and columns of tiles.
    Json series = axes.is_object() ? axes : Json::object();
    for (const char* axis : {"time", "channel", "z"}) {
        series.erase(axis);
    }
    series["position"] = along("position", "PositionIndex");
    return {series, along("time", "FrameIndex"), along("channel", "ChannelIndex"), along("z", "SliceIndex")};
}

/// "column 4, row 3": the axes on which the series differ.
std::vector<SeriesDescription> nameSeries(const std::map<Json, PlaneLocation>& stages) {
    std::set<std::string> varying;
    for (const Json& stage : std::views::keys(stages)) {
        for (const auto& [axis, value] : stage.items()) {
            if (value != member(stages.begin()->first, axis)) {
                varying.insert(axis);
            }
        }
    }
    std::vector<SeriesDescription> series;
    for (const Json& stage : std::views::keys(stages)) {
        std::string& name = series.emplace_back().name;
        for (const auto& [axis, value] : stage.items()) {
            if (varying.contains(axis)) {
                name += fmt::format("{}{} {}", name.empty() ? "" : ", ", axis,
                                    value.is_number() ? fmt::to_string(*numberOf(value)) : textOf(value));
            }
        }
    }
    return series;
}

/// A stack that outgrows 4 GiB goes on in name_1, name_2 and so on.
std::string stackName(const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    std::string stem = name.substr(0, std::min(name.rfind(".ome."), name.rfind('.')));
    const std::size_t last = stem.rfind('_');
    return last != std::string::npos && parseInteger(stem.substr(last + 1)) ? stem.substr(0, last) : stem;
}

void addContinuations(TiffSet& files, const std::string& summary) {
    const std::filesystem::path opened = files.path(0);
    for (const std::filesystem::path& path : listFolder(opened.parent_path()).visible(isTiffName)) {
        if (path.filename() != opened.filename() && stackName(path) == stackName(opened) &&
            isTiffSignature(InputFile(path).head(4)) && summaryText(TiffStream(path)) == summary) {
            files.add(path);
        }
    }
}

/// Null if it has none. NDTiff's Python writer puts an offset in the place of an empty object.
Json planeMetadata(const TiffSet& files, const TiffStream& stream, PlaneLocation plane) {
    const TiffDirectory directory(stream, files.file(plane.file).pages()[plane.page].directory);
    const std::string text = directory.text(tags::microManagerPlane);
    return text.empty() ? Json() : text.size() <= 4 ? Json::object() : parseJson(text, "plane metadata");
}

std::vector<TaggedPlane> listPlanes(const TiffSet& files, SourceDescription& description) {
    std::vector<TaggedPlane> planes;
    for (const auto& [location, axes] : readNdTiffIndex(files)) {
        planes.push_back({location, placeOf(axes, {})});
    }
    if (!planes.empty()) {
        description.files.push_back(ndTiffIndexBeside(files.path(0)));
        return planes;
    }
    for (std::uint32_t index = 0; index < files.size(); ++index) {
        const std::shared_ptr<const TiffStream> stream = files.open(index);
        std::vector<TaggedPlane> inFile(files.file(index).pages().size());
        tbb::parallel_for(0U, static_cast<std::uint32_t>(inFile.size()), [&](std::uint32_t page) {
            if (const Json plane = planeMetadata(files, *stream, {index, page}); !plane.is_null()) {
                inFile[page] = TaggedPlane{{index, page}, placeOf(member(plane, "Axes"), plane)};
            }
        });
        std::ranges::copy_if(inFile, std::back_inserter(planes), [](const TaggedPlane& plane) {
            return plane.location.page != PlaneLocation::nowhere;
        });
    }
    return planes;
}

/// Numbers count from the lowest, and from 0 at the latest if the acquisition had a plan. Names count in the
/// order of their first use.
class AxisIndex {
public:
    AxisIndex(const std::vector<TaggedPlane>& planes, std::size_t axis, std::optional<double> intended)
        : m_intended(whole(intended.value_or(1))), m_lowest(intended ? 0 : largest) {
        for (const TaggedPlane& plane : planes) {
            if (const Json& value = plane.place[axis]; value.is_number()) {
                m_lowest = std::min(m_lowest, whole(value));
                m_highest = std::max(m_highest, whole(value));
            } else if (m_named.emplace(textOf(value), std::ssize(m_named)).second) {
                m_names.push_back(textOf(value));
            }
        }
    }

    [[nodiscard]] std::int64_t operator()(const Json& value) const {
        return value.is_number() ? whole(value) - m_lowest : m_named.at(textOf(value));
    }
    [[nodiscard]] std::int64_t length() const {
        return std::max({m_highest - m_lowest + 1, std::ssize(m_names), m_intended});
    }
    [[nodiscard]] const std::vector<std::string>& names() const { return m_names; }

private:
    static constexpr std::int64_t largest = 1'000'000'000;

    static std::int64_t whole(const Json& number) {
        return static_cast<std::int64_t>(std::clamp<double>(number.get<double>(), -largest, largest));
    }

    std::int64_t m_intended;
    std::int64_t m_lowest;
    std::int64_t m_highest = -largest;
    std::map<std::string, std::int64_t> m_named;
    std::vector<std::string> m_names;
};

void describe(SourceDescription& description, const Json& summary, const Json& plane,
              const AxisIndex& channels) {
    const auto pixelUm =
        numberIn(plane, "PixelSizeUm") ? numberIn(plane, "PixelSizeUm") : numberIn(summary, "PixelSize_um");
    description.voxelSizeUm = {toVoxelSize(numberIn(summary, "z-step_um"), "um"), toVoxelSize(pixelUm, "um"),
                               toVoxelSize(pixelUm, "um")};
    description.timeIntervalSeconds = toSeconds(numberIn(summary, "Interval_ms"), "ms");
    description.stagePositionUm = {numberIn(plane, "ZPositionUm"), numberIn(plane, "YPositionUm"),
                                   numberIn(plane, "XPositionUm")};
    description.channels.clear();
    for (const std::string& name : channels.names()) {
        description.channels.push_back({name, {}});
    }
    if (channels.names().empty()) {
        for (const Json& name : member(summary, "ChNames")) {
            description.channels.push_back({textOf(name), {}});
        }
    }
}

} // namespace

void keepMicroManagerMetadata(const OpenedTiff& tiff, SourceDescription& description) {
    if (tiff.directory.find(tags::microManagerPlane) != nullptr) {
        description.metadata.push_back({"micromanager_summary", summaryText(*tiff.stream)});
        description.metadata.push_back(
            {"micromanager_first_plane", tiff.directory.text(tags::microManagerPlane)});
    }
}

std::optional<TiffPlan> planMicroManager(const OpenedTiff& tiff) {
    const std::string text =
        tiff.directory.find(tags::microManagerPlane) != nullptr ? summaryText(*tiff.stream) : "";
    if (text.empty()) {
        return std::nullopt;
    }
    const Json summary = parseJson(trimmed(text), "Micro-Manager summary");
    TiffPlan plan = tiff.startPlan("Micro-Manager TIFF", "Micro-Manager metadata");
    SourceDescription& description = plan.description;
    keepMicroManagerMetadata(tiff, description);
    addContinuations(*plan.files, text);
    std::vector<TaggedPlane> planes = listPlanes(*plan.files, description);
    std::map<Json, PlaneLocation> stages;
    for (const TaggedPlane& plane : planes) {
        stages.emplace(plane.place[0], plane.location);
    }
    description.seriesIndex = tiff.request.series(stages.size());
    description.series = nameSeries(stages);
    const auto& [stage, first] = *std::next(stages.begin(), description.seriesIndex);
    std::erase_if(planes, [&](const TaggedPlane& plane) { return plane.place[0] != stage; });

    const AxisIndex times(planes, 1, numberIn(summary, "Frames"));
    const AxisIndex channels(planes, 2, numberIn(summary, "Channels"));
    const AxisIndex slices(planes, 3, numberIn(summary, "Slices"));
    const Index shape{times.length(), channels.length(), slices.length()};
    plan.setAxes(makeAxes("TCZ", shape));
    plan.shortfallCause = "the acquisition stopped early, or one of its files is missing";
    for (const auto& [location, place] : planes) {
        PlaneLocation& slot =
            plan.planes[ravel({times(place[1]), channels(place[2]), slices(place[3])}, shape)];
        if (std::exchange(slot, location).page != PlaneLocation::nowhere) {
            return planPlainTiff(tiff, "its Micro-Manager metadata puts several planes in one place");
        }
    }
    const bool present = first.page != PlaneLocation::nowhere;
    describe(description, summary,
             present ? planeMetadata(*plan.files, *plan.files->open(first.file), first) : Json(), channels);
    return plan;
}

} // namespace apr::readers
