#include "engine/formats/readers/n5/n5.h"

#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/hdf5/hdf5_formats.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/n5/n5_array.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

constexpr const char* attributesName = "attributes.json";

std::string attributesText(const fs::path& folder) {
    return fs::exists(folder / attributesName) ? InputFile(folder / attributesName).wholeText() : "";
}

/// Null if it has none.
Json attributesOf(const fs::path& folder) {
    const std::string text = attributesText(folder);
    return text.empty() ? Json() : parseJson(text, attributesName);
}

bool isDataset(const Json& attributes) {
    return attributes.isObject() && attributes.isMember("dimensions") && attributes.isMember("blockSize");
}

/// 3 for "s3" and the prefix "s".
std::optional<std::int64_t> numberAfter(std::string_view prefix, std::string_view name) {
    return name.starts_with(prefix) ? parseInteger(name.substr(prefix.size())) : std::nullopt;
}

/// The next level of the pyramid, if it has one and it is needed to judge absent chunks.
std::unique_ptr<N5Array> coarserLevel(const fs::path& folder, const N5Array& array) {
    const fs::path next = folder.parent_path() / "s1";
    const Json attributes =
        folder.filename() == "s0" && array.census().absentCount() > 0 ? attributesOf(next) : Json();
    return isDataset(attributes)
               ? std::make_unique<N5Array>(next, attributes, std::make_shared<ChunkCache>(defaultCacheBytes))
               : nullptr;
}

struct N5Grid final : StoredArray {
    void read(const Region& region) const override {
        forEachSubarray(counts, region,
                        [this](std::int64_t entry, const Region& part) { datasets[entry]->read(part); });
    }
    [[nodiscard]] Index chunkShape() const override {
        const Index chunk = datasets.front()->chunkShape();
        return {1, 1, chunk[0], chunk[1], chunk[2]};
    }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override {
        return datasets.front()->decodedChunkBytes();
    }

    /// Of time points and channels.
    Index counts;
    /// Null where one is missing.
    std::vector<std::unique_ptr<N5Array>> datasets;
};

/// Adds a dataset's planes to the shortfall, and returns how many of its chunks are taken to be empty.
std::int64_t judgeVolume(Shortfall& shortfall, const fs::path& folder, const std::string& name,
                         const N5Array& array, bool sparse) {
    const std::unique_ptr<N5Array> coarser = sparse ? nullptr : coarserLevel(folder, array);
    const std::string cause = sparse ? ""
                                     : whyChunksAreLost(array.census(), makeAxes("ZYX", array.shape()),
                                                        {.coarser = coarser ? &coarser->census() : nullptr});
    const std::vector<bool> whole =
        cause.empty() ? std::vector(array.shape()[0], true) : array.census().wholePlanes(1);
    shortfall.readable.insert(shortfall.readable.end(), whole.begin(), whole.end());
    if (!cause.empty() && shortfall.cause.empty()) {
        shortfall.cause = fmt::format("in {}, {}", name, cause);
        shortfall.mayBeSparse = true;
    }
    return cause.empty() ? array.census().absentCount() : 0;
}

/// The datasets of one image, by time point and channel.
using Volumes = std::map<std::pair<std::int64_t, std::int64_t>, std::string>;

struct Place {
    std::string image;
    std::int64_t time = 0;
    std::int64_t channel = 0;
};

struct Search {
    fs::path root;
    std::map<std::string, Volumes> images;
    std::int64_t groups = 0;

    /// Groups such as "timepoint3" and "c1" are parts of one image, and "s1" and on are smaller versions of
    /// "s0".
    void visit(const fs::path& relative, const Place& place, int depthLeft) {
        if (++groups > 16 * limits::datasets) {
            fail("it has more than the {} groups that are supported", 16 * limits::datasets);
        }
        if (const Json attributes = attributesOf(root / relative); isDataset(attributes)) {
            const bool isVolume = member(attributes, "dimensions").size() == 3;
            const std::string path = relative.generic_string();
            if (!isVolume || !images[place.image].try_emplace({place.time, place.channel}, path).second) {
                images[path][{}] = path;
            }
            return;
        }
        const bool isPyramid = fs::is_directory(root / relative / "s0");
        for (const fs::path& folder :
             depthLeft > 0 ? listFolder(root / relative).folders : std::vector<fs::path>()) {
            const std::string name = folder.filename().string();
            if (isHidden(folder) || (isPyramid && numberAfter("s", name) > 0)) {
                continue;
            }
            Place inner = place;
            if (const auto time = numberAfter("timepoint", name)) {
                inner.time = *time;
            } else if (const auto channel = numberAfter("c", name)) {
                inner.channel = *channel;
            } else if (name != "s0") {
                inner.image += (inner.image.empty() ? "" : "/") + name;
            }
            visit(relative / name, inner, depthLeft - 1);
        }
    }
};

/// An item of a list that begins with the fastest axis, as N5's own do.
const Json& fromFastest(const Json& list, std::size_t axis, std::size_t rank) {
    return element(list, rank - 1 - axis);
}

/// In the conventions of n5-imglib2, N5 Viewer, COSEM and Fiji's export.
void describeAxes(StoredImage& image, const Json& attributes) {
    const std::size_t rank = image.axes.size();
    const Json& viewer = member(attributes, "pixelResolution");
    const Json& transform = member(attributes, "transform");
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::size_t space = std::string_view("ZYX").find(image.axes[axis].letter);
        const Json& unit = fromFastest(member(attributes, "units"), axis, rank);
        const std::array<std::pair<const Json&, const Json&>, 4> candidates{
            {{fromFastest(member(attributes, "resolution"), axis, rank),
              unit.isNull() ? member(attributes, "unit") : unit},
             {element(member(transform, "scale"), axis), element(member(transform, "units"), axis)},
             {fromFastest(member(viewer, "dimensions"), space < 3 ? space : 3, 3), member(viewer, "unit")},
             {member(attributes,
                     space < 3 ? std::array{"pixelDepth", "pixelHeight", "pixelWidth"}[space] : ""),
              member(attributes, "pixelUnit")}}};
        for (const auto& [step, name] : candidates) {
            SourceDescription& description = image.description;
            if (space < 3 && !description.voxelSizeUm[space]) {
                description.voxelSizeUm[space] = toVoxelSize(numberOf(step), textOf(name));
            } else if (image.axes[axis].letter == 'T' && !description.timeIntervalSeconds) {
                description.timeIntervalSeconds = toSeconds(numberOf(step), textOf(name));
            }
        }
    }
}

StoredImage openDataset(const fs::path& folder, const OpenRequest& request) {
    const Json attributes = attributesOf(folder);
    const auto array = std::make_shared<N5Array>(folder, attributes, request.cache);
    StoredImage image;
    image.array = array;
    image.type = array->type();
    const std::size_t rank = array->shape().size();
    std::string letters;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Json& own = fromFastest(member(attributes, "axes"), axis, rank);
        letters +=
            upperCase(
                textOf(own.isNull() ? element(member(member(attributes, "transform"), "axes"), axis) : own))
                .substr(0, 1);
    }
    image.nameAxes(letters, array->shape(), "N5 attributes");
    requireSupportedSize(image.axes);
    const std::unique_ptr<N5Array> coarser = coarserLevel(folder, *array);
    accountForAbsentChunks(image, array->census(), {.coarser = coarser ? &coarser->census() : nullptr},
                           request.options);
    image.description.files = {request.path, folder / attributesName};
    image.description.typeOrigin = "N5 attributes";
    return image;
}

StoredImage openVolumes(const Volumes& volumes, const OpenRequest& request) {
    std::set<std::int64_t> timeSet;
    std::set<std::int64_t> channelSet;
    for (const auto& [time, channel] : std::views::keys(volumes)) {
        timeSet.insert(time);
        channelSet.insert(channel);
    }
    const Index times(timeSet.begin(), timeSet.end());
    const Index channels(channelSet.begin(), channelSet.end());
    const auto pathOf = [&](std::int64_t time, std::int64_t channel) {
        const auto found = volumes.find({times[time], channels[channel]});
        return found != volumes.end() ? found->second
                                      : fmt::format("timepoint{}/c{}", times[time], channels[channel]);
    };
    StoredImage image =
        assembleN5Grid(request.path, std::ssize(times), std::ssize(channels), pathOf, request);
    image.description.axesOrigin = "N5 groups";
    return image;
}

/// The XML of the same name, or BigStitcher's, if it is BigDataViewer's and keeps its images in N5.
fs::path xmlBeside(const fs::path& folder) {
    const fs::path whole = folder.has_filename() ? folder : folder.parent_path();
    const fs::path xml = whole.filename() == "interestpoints.n5" ? whole.parent_path() / "dataset.xml"
                                                                 : fs::path(whole).replace_extension(".xml");
    const std::string head =
        endsWithAny(whole, {".n5"}) && fs::is_regular_file(xml) ? InputFile(xml).head(signatureBytes) : "";
    const bool namesIt =
        whole.filename() == "interestpoints.n5" || head.find(whole.filename().string()) != std::string::npos;
    return isBigDataViewerXml(head) && namesIt ? xml : fs::path();
}

} // namespace

bool isN5Attributes(std::string_view head) {
    return std::ranges::any_of(
        std::array{"\"n5\"", "\"blockSize\"", "\"downsamplingFactors\"", "\"scales\"", "\"multiScale\""},
        [head](const char* key) { return head.find(key) != std::string_view::npos; });
}

bool belongsToBigDataViewerXml(const fs::path& folder) {
    try {
        return !xmlBeside(folder).empty();
    } catch (const ReadFailure&) {
        return false;
    }
}

StoredImage assembleN5Grid(const fs::path& root, std::int64_t timePoints, std::int64_t channels,
                           const std::function<std::string(std::int64_t, std::int64_t)>& pathOf,
                           const OpenRequest& request) {
    const auto grid = std::make_shared<N5Grid>();
    grid->counts = {timePoints, channels};
    const std::int64_t entries = product(grid->counts);
    if (entries == 0 || entries > limits::datasets) {
        fail("it claims {} time points of {} channels, and from 1 to {} volumes are supported", timePoints,
             channels, limits::datasets);
    }
    StoredImage image;
    image.array = grid;
    image.description.files = {root, request.path};
    image.description.typeOrigin = "N5 attributes";
    Shortfall& shortfall = image.shortfall;
    shortfall.rank = 3;
    std::int64_t emptyChunks = 0;
    for (std::int64_t entry = 0; entry < entries; ++entry) {
        const std::string name = pathOf(entry / channels, entry % channels);
        const Json attributes = attributesOf(root / name);
        const N5Array* array =
            grid->datasets
                .emplace_back(isDataset(attributes)
                                  ? std::make_unique<N5Array>(root / name, attributes, request.cache, entry)
                                  : nullptr)
                .get();
        const N5Array* first = grid->datasets.front().get();
        if (first == nullptr || first->shape().size() != 3 || first->shape()[0] > limits::planes / entries) {
            fail("its first volume, {}, is missing, or is no stack of up to {} planes", name,
                 limits::planes / entries);
        }
        if (array == nullptr) {
            shortfall.readable.insert(shortfall.readable.end(), first->shape()[0], false);
            shortfall.cause = name + " is missing";
            shortfall.mayBeSparse = false;
        } else if (array->shape() != first->shape() || array->type().name() != first->type().name()) {
            fail("{} is {}, {}, where the image is {}, {}", name, lengthsText(array->shape()),
                 array->type().name(), lengthsText(first->shape()), first->type().name());
        } else {
            image.type = array->type();
            image.axes = makeAxes(
                "TCZYX", {timePoints, channels, array->shape()[0], array->shape()[1], array->shape()[2]});
            requireSupportedSize(image.axes);
            emptyChunks += judgeVolume(shortfall, root / name, name, *array, request.options.sparse);
        }
    }
    if (emptyChunks > 0) {
        image.description.notes.emplace_back(
            fmt::format("{} of its chunks are not stored, and are taken to be empty.", emptyChunks));
    }
    return image;
}

StoredImage openN5(const OpenRequest& request) {
    if (const fs::path xml = xmlBeside(request.path); !xml.empty()) {
        return openBigDataViewer({xml, request.options, request.cache});
    }
    constexpr int deepest = 6;
    Search search{request.path, {}};
    search.visit("", {}, deepest);
    std::vector<std::string> names;
    std::ranges::copy(std::views::keys(search.images), std::back_inserter(names));
    std::ranges::sort(names, naturallyBefore);
    if (names.empty()) {
        fail("it is an N5 group that holds no dataset");
    }
    const int chosen = request.series(names.size());
    const Volumes& volumes = search.images[names[chosen]];
    const fs::path first = volumes.begin()->second;
    StoredImage image =
        volumes.size() == 1 ? openDataset(request.path / first, request) : openVolumes(volumes, request);
    SourceDescription& description = image.description;
    description.format = "N5";
    description.voxelSizeOrigin = "N5 attributes";
    description.seriesIndex = chosen;
    description.series.clear();
    for (const std::string& name : names) {
        description.series.push_back({name, {}});
    }
    // A group's attributes hold for the datasets below it.
    std::string kept;
    for (fs::path group = first;; group = group.parent_path()) {
        describeAxes(image, attributesOf(request.path / group));
        kept += fmt::format("/{}\n{}\n", group.generic_string(), attributesText(request.path / group));
        if (group.empty()) {
            break;
        }
    }
    description.metadata.push_back({"n5_attributes", std::move(kept)});
    return image;
}

} // namespace apr::readers
