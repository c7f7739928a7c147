#include "engine/formats/readers/zarr/ome_zarr.h"

#include "engine/formats/readers/array/chunk_census.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/tiff/ome_xml.h"
#include "engine/formats/readers/zarr/zarr_array.h"

#include <fmt/format.h>

#include <charconv>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

/// A group or an array, with the differences between the versions of Zarr and of OME-Zarr taken out.
class Node {
public:
    Node(ZarrStore store, fs::path folder) : m_store(std::move(store)), m_folder(std::move(folder)) {
        m_version3 = m_store.exists(m_folder / "zarr.json");
        m_attributes = load(m_version3 ? "zarr.json" : ".zattrs", &m_text);
        if (!m_version3) {
            m_array = load(".zarray");
        }
    }

    [[nodiscard]] Node below(const fs::path& relative) const { return {m_store, m_folder / relative}; }
    [[nodiscard]] const ZarrStore& store() const { return m_store; }
    [[nodiscard]] const fs::path& folder() const { return m_folder; }
    [[nodiscard]] const std::string& text() const { return m_text; }
    [[nodiscard]] const std::vector<fs::path>& files() const { return m_files; }
    /// Null for a group.
    [[nodiscard]] const Json& array() const {
        return member(m_attributes, "node_type") == "array" && m_version3 ? m_attributes : m_array;
    }
    [[nodiscard]] const Json& attribute(std::string_view key) const {
        const Json& all = m_version3 ? member(m_attributes, "attributes") : m_attributes;
        return member(member(member(all, "ome"), key).isNull() ? all : member(all, "ome"), key);
    }
    [[nodiscard]] const Json& multiscale() const { return element(attribute("multiscales"), 0); }
    /// Where a level of the pyramid is, below the folder; empty if there is none.
    [[nodiscard]] std::string levelPath(std::size_t level) const {
        return textOf(member(element(member(multiscale(), "datasets"), level), "path"));
    }
    /// Of OME-Zarr, if it is stated and is not one of 0.1 to 0.6 or their drafts.
    [[nodiscard]] std::optional<std::string> unknownVersion() const {
        const Json& inGroup = member(attribute("ome"), "version");
        const Json& stated = inGroup.isNull() ? member(multiscale(), "version") : inGroup;
        const std::string version = stated.isNumeric() ? fmt::to_string(stated.asDouble()) : textOf(stated);
        const bool known =
            version.starts_with("0.") && version.find_first_not_of("0123456789", 2) != 2 &&
            version.size() > 2 &&
            parseInteger(version.substr(2, version.find_first_not_of("0123456789", 2) - 2)) <= 6;
        return stated.isNull() || known ? std::nullopt : std::optional(version);
    }

    [[nodiscard]] bool isImage() const { return !multiscale().isNull() || !array().isNull(); }

private:
    Json load(const char* name, std::string* keep = nullptr) {
        if (!m_store.exists(m_folder / name)) {
            return {};
        }
        std::string text = m_store.text(m_files.emplace_back(m_folder / name));
        Json json = parseJson(text, name);
        if (keep != nullptr) {
            *keep = std::move(text);
        }
        return json;
    }

    ZarrStore m_store;
    fs::path m_folder;
    bool m_version3 = false;
    std::string m_text;
    Json m_attributes;
    Json m_array;
    std::vector<fs::path> m_files;
};

/// The images below a group, such as the series of bioformats2raw or the fields of a plate's wells.
void findImages(const Node& root, const fs::path& relative, int depthLeft, std::vector<std::string>& found) {
    std::vector<std::string> names = root.store().namesIn(root.folder() / relative);
    std::ranges::sort(names, {}, naturalKey);
    for (const std::string& name : names) {
        const fs::path child = relative / name;
        const fs::path folder = root.folder() / child;
        if (found.size() > limits::series || isHidden(folder) || !root.store().isFolder(folder)) {
            continue;
        }
        if (root.below(child).isImage()) {
            found.push_back(child.generic_string());
        } else if (depthLeft > 0 && (root.store().isZipped() || !fs::is_symlink(folder))) {
            findImages(root, child, depthLeft - 1, found);
        }
    }
}

std::vector<std::string> listImages(const Node& root) {
    if (root.isImage()) {
        return {""};
    }
    std::vector<std::string> images;
    const Node ome = root.below("OME");
    std::ranges::transform(ome.attribute("series"), std::back_inserter(images), textOf);
    if (images.empty()) {
        findImages(root, "", 3, images);
    }
    if (images.empty()) {
        fail("it is {} that holds no image", root.store().isZipped() ? "a zip file" : "a Zarr group");
    }
    return images;
}

/// An axis is a name or, since 0.4, an object. The letters are those of abbreviateAxes().
char letterOf(const Json& axis) {
    const std::string name = abbreviateAxes(textOf(axis.isString() ? axis : member(axis, "name")));
    const std::string type = textOf(member(axis, "type"));
    if (type == "time" || type == "channel") {
        return abbreviateAxes(type).front();
    }
    const bool isCustom = axis.isObject() && type != "space" && type != "array";
    const char letter = name.size() == 1 ? name.front() : '?';
    if (!isCustom || std::string_view("TCZYXSEWL").find(letter) != std::string_view::npos) {
        return letter;
    }
    return abbreviateAxes(type) == "E" ? 'E' : 'V';
}

/// The axes of an image, and the transformations that lead from its finest level to their units.
class Geometry {
public:
    explicit Geometry(const Json& multiscale) : m_axes(&member(multiscale, "axes")) {
        const Json& systems = member(multiscale, "coordinateSystems");
        const Json& ofLevel = member(element(member(multiscale, "datasets"), 0), "coordinateTransformations");
        const Json& ofAll = member(multiscale, "coordinateTransformations");
        add(ofLevel, m_steps);
        if (systems.isNull()) {
            add(ofAll, m_steps);
            return;
        }
        // Since 0.6 each transformation leads into a named system, and the pyramid's may lead to several
        // others.
        std::string system = nameOf(member(element(ofLevel, 0), "output"));
        std::vector<const Json*> further;
        if (const Json& only = element(ofAll, 0);
            ofAll.size() == 1 && nameOf(member(only, "input")) == system &&
            systemNamed(systems, nameOf(member(only, "output"))) != nullptr && add(ofAll, further)) {
            m_steps.insert(m_steps.end(), further.begin(), further.end());
            system = nameOf(member(only, "output"));
        }
        const Json* named = systemNamed(systems, system);
        m_axes = &member(named != nullptr ? *named : element(systems, 0), "axes");
    }

    [[nodiscard]] const Json& axes() const { return *m_axes; }

    /// In the unit of an axis.
    struct Placement {
        std::optional<double> step;
        std::optional<double> origin;
    };

    [[nodiscard]] Placement placementOf(std::size_t axis) const {
        Placement placement;
        for (const Json* transformation : m_steps) {
            if (const auto scale = numberOf(element(member(*transformation, "scale"), axis))) {
                placement.step = placement.step.value_or(1) * *scale;
                placement.origin =
                    placement.origin ? std::optional(*placement.origin * *scale) : std::nullopt;
            } else if (const auto shift = numberOf(element(member(*transformation, "translation"), axis))) {
                placement.origin = placement.origin.value_or(0) + *shift;
            }
        }
        return placement;
    }

private:
    static std::string nameOf(const Json& system) {
        return textOf(system.isString() ? system : member(system, "name"));
    }

    static const Json* systemNamed(const Json& systems, const std::string& name) {
        const auto found = std::find_if(systems.begin(), systems.end(),
                                        [&](const Json& system) { return nameOf(system) == name; });
        return found == systems.end() ? nullptr : &*found;
    }

    /// Returns whether they only scale and shift. A sequence cannot hold another.
    static bool add(const Json& transformations, std::vector<const Json*>& steps) {
        for (const Json& each : transformations) {
            steps.push_back(&each);
            std::ranges::transform(member(each, "transformations"), std::back_inserter(steps),
                                   [](const Json& inner) { return &inner; });
        }
        return std::ranges::all_of(steps, [](const Json* step) {
            const std::string type = textOf(member(*step, "type"));
            return type == "scale" || type == "translation" || type == "sequence" || type == "identity";
        });
    }

    const Json* m_axes;
    std::vector<const Json*> m_steps;
};

void describeAxes(StoredImage& image, const Node& group, const Node& array, const Index& shape) {
    const Json& multiscale = group.multiscale();
    const Geometry geometry(multiscale);
    // Before 0.3 there were always five axes.
    const bool isOld = !multiscale.isNull() && geometry.axes().isNull() && !group.unknownVersion();
    std::string letters = isOld && shape.size() == 5 ? "TCZYX" : "";
    for (const Json* names : {&geometry.axes(), &member(array.array(), "dimension_names"),
                              &array.attribute("_ARRAY_DIMENSIONS")}) {
        if (letters.empty()) {
            std::ranges::transform(*names, std::back_inserter(letters), letterOf);
        }
    }
    image.nameAxes(letters, shape, multiscale.isNull() ? "Zarr's names of dimensions" : "OME-Zarr axes");

    SourceDescription& description = image.description;
    LengthsUm scaleUm;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto [step, origin] = geometry.placementOf(axis);
        const std::string unit = textOf(member(element(geometry.axes(), axis), "unit"));
        if (const std::size_t space = std::string_view("ZYX").find(image.axes[axis].letter); space < 3) {
            scaleUm[space] = toVoxelSize(step, unit);
            description.voxelSizeUm[space] = scaleUm[space] ? scaleUm[space] : description.voxelSizeUm[space];
            description.stagePositionUm[space] =
                origin ? toMicrometres(origin, unit) : description.stagePositionUm[space];
        } else if (image.axes[axis].letter == 'T' && shape[axis] > 1 && toSeconds(step, unit)) {
            description.timeIntervalSeconds = toSeconds(step, unit);
        }
    }
    description.voxelSizeOrigin = scaleUm == LengthsUm{} ? "OME-XML" : "OME-Zarr scale";
}

void describeChannels(SourceDescription& description, const Json& channels) {
    description.channels.resize(std::max<std::size_t>(description.channels.size(), channels.size()));
    for (std::size_t i = 0; i < channels.size(); ++i) {
        const std::string label = textOf(member(element(channels, i), "label"));
        const std::string colour = textOf(member(element(channels, i), "color"));
        description.channels[i].name = label.empty() ? description.channels[i].name : label;
        std::uint32_t rgb = 0;
        const char* end = colour.data() + colour.size();
        if (colour.size() >= 6 && std::from_chars(end - 6, end, rgb, 16).ptr == end) {
            description.channels[i].colour = rgb;
        }
        const Json& window = member(element(channels, i), "window");
        description.channels[i].displayRange =
            tellingRange(numberOf(member(window, "start")), numberOf(member(window, "end")));
    }
}

/// bioformats2raw keeps the acquisition's OME-XML beside the series.
void readOmeXml(SourceDescription& description, const ZarrStore& store) {
    const fs::path path = store.root() / "OME" / "METADATA.ome.xml";
    if (!store.exists(path)) {
        return;
    }
    description.files.push_back(path);
    const std::string& text = description.metadata.emplace_back("ome_xml", store.text(path)).text;
    const pugi::xml_document document = parseXml(text, "OME-XML");
    const std::vector<pugi::xml_node> images = childrenNamed(document.document_element(), "Image");
    if (images.size() == description.series.size()) {
        std::ranges::transform(images, description.series.begin(),
                               [](pugi::xml_node node) { return OmeImage(node).summary(); });
        OmeImage(images[description.seriesIndex]).describe(description);
    }
}

void findLostChunks(StoredImage& image, const ChunkCensus& census, const Node& group,
                    const SourceOptions& options) {
    const bool hasPyramid = !group.levelPath(1).empty();
    std::optional<ZarrArray> level;
    ChunkCensus coarser;
    if (hasPyramid && census.absentCount() > 0 && !options.sparse) {
        if (const Node node = group.below(group.levelPath(1)); !node.array().isNull()) {
            level.emplace(node.store(), node.folder(), ZarrMetadata(node.array()),
                          std::make_shared<ChunkCache>(defaultCacheBytes));
            coarser = level->census();
        }
    }
    accountForAbsentChunks(image, census, {.coarser = hasPyramid ? &coarser : nullptr}, options);
}

} // namespace

StoredImage openZarr(const OpenRequest& request) {
    const ZarrStore store(request.path);
    const Node root(store, store.root());
    const std::vector<std::string> images = listImages(root);
    StoredImage image;
    SourceDescription& description = image.description;
    description.seriesIndex = request.series(images.size());
    description.series.clear();
    for (const std::string& path : images) {
        description.series.push_back({path, {}});
    }
    description.files = {request.path};
    readOmeXml(description, store);

    const Node group = root.below(images[description.seriesIndex]);
    const std::string level = group.levelPath(0);
    const Node arrayNode = group.below(level);
    if (arrayNode.array().isNull()) {
        fail("its array \"{}\" is missing",
             (fs::path(images[description.seriesIndex]) / level).generic_string());
    }
    const auto array = std::make_shared<ZarrArray>(store, arrayNode.folder(), ZarrMetadata(arrayNode.array()),
                                                   request.cache);
    image.array = array;
    image.type = array->metadata().type;
    description.format = group.multiscale().isNull() ? "Zarr" : "OME-Zarr";
    description.typeOrigin = "Zarr array";
    for (const Node* node : {&root, &group, &arrayNode}) {
        description.files.insert(description.files.end(), node->files().begin(), node->files().end());
    }
    description.files.resize(store.isZipped() ? 1 : description.files.size());
    description.metadata.push_back({"zarr_attributes", group.text()});
    if (const auto version = group.unknownVersion() ? group.unknownVersion() : root.unknownVersion()) {
        description.notes.push_back(unknownVersionNote("OME-Zarr", *version));
    }
    if (const auto layout = numberOf(root.attribute("bioformats2raw.layout")); layout > 3) {
        description.notes.push_back(unknownVersionNote("bioformats2raw's layout", fmt::to_string(*layout)));
    }
    describeAxes(image, group, arrayNode, array->metadata().shape);
    requireSupportedSize(image.axes);
    describeChannels(description, member(group.attribute("omero"), "channels"));
    findLostChunks(image, array->census(), group, request.options);
    return image;
}

} // namespace apr::readers
