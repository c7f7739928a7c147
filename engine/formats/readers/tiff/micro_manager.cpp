#include "engine/formats/readers/array/byte_order.h"
#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/json.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/tiff/conventions.h"
#include "engine/formats/readers/tiff/tiff_set.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace apr::readers {
namespace {

struct IndexedPlane {
    /// It has no page if its file is missing or ends before it.
    PlaneLocation location;
    /// Such as {"time": 3, "channel": "DAPI"}.
    Json axes;
};

/// Takes a text that follows its length off the front of `rest`; empty if it is cut off.
std::string_view takeText(std::string_view& rest) {
    const std::size_t length = rest.size() < 4 ? 0 : numberAt<std::uint32_t>(rest, 0);
    if (length == 0 || length > rest.size() - 4) {
        rest = {};
        return {};
    }
    return std::exchange(rest, rest.substr(4 + length)).substr(4, length);
}

/// By the name of the file and the offset of the pixels.
using Pages = std::map<std::pair<std::string, std::uint64_t>, PlaneLocation>;

Pages listPages(const TiffSet& files) {
    Pages pages;
    for (std::uint32_t file = 0; file < files.size(); ++file) {
        const std::string name = files.path(file).filename().string();
        for (std::uint32_t index = 0; const TiffPage& page : files.file(file).pages()) {
            pages[{name, page.rawOffset}] = {file, index++};
        }
    }
    return pages;
}

std::filesystem::path ndTiffIndexBeside(const std::filesystem::path& tiff) {
    return tiff.parent_path() / "NDTiff.index";
}

/// The planes that the index beside file 0 lists; of one that was taken again, the last. Empty if there is no
/// index or it leaves out pages, as when it was cut off or a file was renamed.
std::vector<IndexedPlane> readNdTiffIndex(const TiffSet& files) {
    // After its axes and its file's name, an entry has eight numbers, of which the first is the offset.
    constexpr std::size_t numberBytes = 32;
    const std::filesystem::path path = ndTiffIndexBeside(files.path(0));
    if (!std::filesystem::exists(path)) {
        return {};
    }
    const std::string index = InputFile(path).wholeText();
    const Pages pages = listPages(files);
    std::vector<IndexedPlane> planes;
    std::map<std::string_view, std::size_t> byAxes;
    std::size_t listedPages = 0;
    for (std::string_view rest = index;; rest.remove_prefix(numberBytes)) {
        const std::string_view axes = takeText(rest);
        const std::string name(takeText(rest));
        if (rest.size() < numberBytes) {
            break;
        }
        const auto page = pages.find({name, numberAt<std::uint32_t>(rest, 0)});
        const auto [known, isNew] = byAxes.try_emplace(axes, planes.size());
        IndexedPlane& plane = isNew ? planes.emplace_back() : planes[known->second];
        plane.location = page == pages.end() ? PlaneLocation() : page->second;
        plane.axes = parseJson(axes, "NDTiff index");
        listedPages += page != pages.end() ? 1 : 0;
    }
    return listedPages >= pages.size() ? planes : std::vector<IndexedPlane>();
}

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

/// 0 for a file that is no NDTiff.
std::uint32_t ndTiffVersion(const TiffStream& stream) {
    constexpr std::uint32_t ndTiffMark = 483729;
    const std::string head = stream.file.head(16);
    return head.size() == 16 && numberAt<std::uint32_t>(head, 8, stream.order) == ndTiffMark
               ? numberAt<std::uint32_t>(head, 12, stream.order)
               : 0;
}

/// Older versions write numbers as strings.
std::optional<double> numberIn(const Json& object, std::string_view key) {
    const Json& value = member(object, key);
    return value.isString() ? parseNumber(textOf(value)) : numberOf(value);
}

std::array<Json, 4> placeOf(const Json& axes, const Json& plane) {
    const auto along = [&](std::string_view axis, std::string_view key) -> Json {
        const Json& value = member(axes, axis);
        return value.isString() ? value : Json(numberOf(value).value_or(numberIn(plane, key).value_or(0)));
    };
    // NDTiff allows any axes, such as the rows and columns of tiles.
    Json series = axes.isObject() ? axes : Json(::Json::objectValue);
    for (const char* axis : {"time", "channel", "z"}) {
        series.removeMember(axis);
    }
    series["position"] = along("position", "PositionIndex");
    return {series, along("time", "FrameIndex"), along("channel", "ChannelIndex"), along("z", "SliceIndex")};
}

/// "column 4, row 3": the axes on which the series differ.
std::vector<SeriesDescription> nameSeries(const std::map<Json, PlaneLocation>& stages) {
    std::set<std::string> varying;
    for (const Json& stage : std::views::keys(stages)) {
        for (const std::string& axis : stage.getMemberNames()) {
            if (stage[axis] != member(stages.begin()->first, axis)) {
                varying.insert(axis);
            }
        }
    }
    std::vector<SeriesDescription> series;
    for (const Json& stage : std::views::keys(stages)) {
        std::string& name = series.emplace_back().name;
        for (const std::string& axis : stage.getMemberNames()) {
            if (const Json& value = stage[axis]; varying.contains(axis)) {
                name += fmt::format("{}{} {}", name.empty() ? "" : ", ", axis,
                                    value.isNumeric() ? fmt::to_string(value.asDouble()) : textOf(value));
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
    return text.empty()       ? Json()
           : text.size() <= 4 ? Json(::Json::objectValue)
                              : parseJson(text, "plane metadata");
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
            if (const Json plane = planeMetadata(files, *stream, {index, page}); !plane.isNull()) {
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
            if (const Json& value = plane.place[axis]; value.isNumeric()) {
                m_lowest = std::min(m_lowest, whole(value));
                m_highest = std::max(m_highest, whole(value));
            } else if (m_named.emplace(textOf(value), std::ssize(m_named)).second) {
                m_names.push_back(textOf(value));
            }
        }
    }

    [[nodiscard]] std::int64_t operator()(const Json& value) const {
        return value.isNumeric() ? whole(value) - m_lowest : m_named.at(textOf(value));
    }
    [[nodiscard]] std::int64_t length() const {
        return std::max({m_highest - m_lowest + 1, std::ssize(m_names), m_intended});
    }
    [[nodiscard]] const std::vector<std::string>& names() const { return m_names; }

private:
    static constexpr std::int64_t largest = 1'000'000'000;

    static std::int64_t whole(const Json& number) {
        return static_cast<std::int64_t>(std::clamp<double>(number.asDouble(), -largest, largest));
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
    if (const std::uint32_t version = ndTiffVersion(*tiff.stream); version > 3) {
        return planPlainTiff(
            tiff, fmt::format("it is NDTiff of version {}, which this program does not know", version));
    }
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
