#include "engine/formats/readers/zarr/ome_zarr.h"

#include "engine/formats/readers/array/chunk_census.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/tiff/ome_xml.h"
#include "engine/formats/readers/zarr/zarr_array.h"

#include <charconv>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

/// A group or an array, with the differences between the versions of Zarr and of OME-Zarr taken out.
class Node {
public:
    explicit Node(fs::path folder) : m_folder(std::move(folder)) {
        m_version3 = fs::exists(m_folder / "zarr.json");
        m_attributes = load(m_version3 ? "zarr.json" : ".zattrs", &m_text);
        if (!m_version3) {
            m_array = load(".zarray");
        }
    }

    [[nodiscard]] const fs::path& folder() const { return m_folder; }
    [[nodiscard]] const std::string& text() const { return m_text; }
    [[nodiscard]] const std::vector<fs::path>& files() const { return m_files; }
    /// Null for a group.
    [[nodiscard]] const Json& array() const {
        return member(m_attributes, "node_type") == "array" && m_version3 ? m_attributes : m_array;
    }
    [[nodiscard]] const Json& attribute(std::string_view key) const {
        const Json& all = m_version3 ? member(m_attributes, "attributes") : m_attributes;
        return member(member(all, "ome").contains(key) ? member(all, "ome") : all, key);
    }
    [[nodiscard]] const Json& multiscale() const { return element(attribute("multiscales"), 0); }
    /// Where a level of the pyramid is, below the folder; empty if there is none.
    [[nodiscard]] std::string levelPath(std::size_t level) const {
        return textOf(member(element(member(multiscale(), "datasets"), level), "path"));
    }
    [[nodiscard]] bool isImage() const { return !multiscale().is_null() || !array().is_null(); }

private:
    Json load(const char* name, std::string* keep = nullptr) {
        if (!fs::exists(m_folder / name)) {
            return {};
        }
        std::string text = InputFile(m_files.emplace_back(m_folder / name)).wholeText();
        Json json = parseJson(text, name);
        if (keep != nullptr) {
            *keep = std::move(text);
        }
        return json;
    }

    fs::path m_folder;
    bool m_version3 = false;
    std::string m_text;
    Json m_attributes;
    Json m_array;
    std::vector<fs::path> m_files;
};

/// The images below a group, such as the series of bioformats2raw or the fields of a plate's wells.
void findImages(const fs::path& root, const fs::path& relative, int depthLeft,
                std::vector<std::string>& found) {
    for (const fs::path& folder : listFolder(root / relative).folders) {
        const fs::path child = relative / folder.filename();
        if (found.size() > limits::series || isHidden(folder)) {
            continue;
        }
        if (Node(folder).isImage()) {
            found.push_back(child.generic_string());
        } else if (depthLeft > 0 && !fs::is_symlink(folder)) {
            findImages(root, child, depthLeft - 1, found);
        }
    }
}

std::vector<std::string> listImages(const Node& root) {
    if (root.isImage()) {
        return {""};
    }
    std::vector<std::string> images;
    const Node ome(root.folder() / "OME");
    std::ranges::transform(ome.attribute("series"), std::back_inserter(images), textOf);
    if (images.empty()) {
        findImages(root.folder(), "", 3, images);
    }
    if (images.empty()) {
        fail("it is a Zarr group that holds no image");
    }
    return images;
}

/// An axis is a name or, since 0.4, an object.
char letterOf(const Json& axis) {
    const std::string name = upperCase(textOf(axis.is_string() ? axis : member(axis, "name")));
    const std::string type = textOf(member(axis, "type"));
    if (type == "time" || name == "TIME") {
        return 'T';
    }
    return type == "channel" || name == "CHANNEL" ? 'C' : name.size() == 1 ? name.front() : '?';
}

/// Of each axis, in its unit: the transformations of the dataset and then those of the whole pyramid.
struct Placement {
    std::optional<double> step;
    std::optional<double> origin;
};

Placement placementOf(const Json& multiscale, std::size_t axis) {
    Placement placement;
    for (const Json* owner : {&element(member(multiscale, "datasets"), 0), &multiscale}) {
        for (const Json& transformation : member(*owner, "coordinateTransformations")) {
            if (const auto scale = numberOf(element(member(transformation, "scale"), axis))) {
                placement.step = placement.step.value_or(1) * *scale;
                placement.origin =
                    placement.origin ? std::optional(*placement.origin * *scale) : std::nullopt;
            } else if (const auto shift = numberOf(element(member(transformation, "translation"), axis))) {
                placement.origin = placement.origin.value_or(0) + *shift;
            }
        }
    }
    return placement;
}

void describeAxes(StoredImage& image, const Node& group, const Node& array, const Index& shape) {
    const Json& multiscale = group.multiscale();
    std::string letters = multiscale.is_null() || multiscale.contains("axes") ? "" : "TCZYX";
    for (const Json* names : {&member(multiscale, "axes"), &member(array.array(), "dimension_names"),
                              &array.attribute("_ARRAY_DIMENSIONS")}) {
        if (letters.empty()) {
            std::ranges::transform(*names, std::back_inserter(letters), letterOf);
        }
    }
    image.nameAxes(letters, shape, multiscale.is_null() ? "Zarr's names of dimensions" : "OME-Zarr axes");
    SourceDescription& description = image.description;
    description.voxelSizeOrigin = "OME-Zarr scale";
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Placement placement = placementOf(multiscale, axis);
        const std::string unit = textOf(member(element(member(multiscale, "axes"), axis), "unit"));
        if (const std::size_t space = std::string_view("ZYX").find(image.axes[axis].letter); space < 3) {
            description.voxelSizeUm[space] = toVoxelSize(placement.step, unit);
            description.stagePositionUm[space] =
                placement.origin ? toMicrometres(placement.origin, unit) : description.stagePositionUm[space];
        } else if (image.axes[axis].letter == 'T' && shape[axis] > 1 && !unit.empty()) {
            description.timeIntervalSeconds = toSeconds(placement.step, unit);
        }
    }
}

void describeChannels(SourceDescription& description, const Json& channels) {
    description.channels.resize(std::max(description.channels.size(), channels.size()));
    for (std::size_t i = 0; i < channels.size(); ++i) {
        const std::string label = textOf(member(element(channels, i), "label"));
        const std::string colour = textOf(member(element(channels, i), "color"));
        description.channels[i].name = label.empty() ? description.channels[i].name : label;
        std::uint32_t rgb = 0;
        const char* end = colour.data() + colour.size();
        if (colour.size() >= 6 && std::from_chars(end - 6, end, rgb, 16).ptr == end) {
            description.channels[i].colour = rgb;
        }
    }
}

/// bioformats2raw keeps the acquisition's OME-XML beside the series.
void readOmeXml(SourceDescription& description, const fs::path& root) {
    const fs::path path = root / "OME" / "METADATA.ome.xml";
    if (!fs::exists(path)) {
        return;
    }
    description.files.push_back(path);
    const std::string& text = description.metadata.emplace_back("ome_xml", InputFile(path).wholeText()).text;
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
        if (const Node node(group.folder() / group.levelPath(1)); !node.array().is_null()) {
            level.emplace(node.folder(), ZarrMetadata(node.array()),
                          std::make_shared<ChunkCache>(defaultCacheBytes));
            coarser = level->census();
        }
    }
    accountForAbsentChunks(image, census, {.coarser = hasPyramid ? &coarser : nullptr}, options);
}

} // namespace

StoredImage openZarr(const OpenRequest& request) {
    const Node root(request.path);
    const std::vector<std::string> images = listImages(root);
    StoredImage image;
    SourceDescription& description = image.description;
    description.seriesIndex = request.series(images.size());
    description.series.clear();
    for (const std::string& path : images) {
        description.series.push_back({path, {}});
    }
    description.files = {request.path};
    readOmeXml(description, request.path);

    const Node group(request.path / images[description.seriesIndex]);
    const std::string level = group.levelPath(0);
    const Node arrayNode(group.folder() / level);
    if (arrayNode.array().is_null()) {
        fail("its array \"{}\" is missing",
             (fs::path(images[description.seriesIndex]) / level).generic_string());
    }
    const auto array =
        std::make_shared<ZarrArray>(arrayNode.folder(), ZarrMetadata(arrayNode.array()), request.cache);
    image.array = array;
    image.type = array->metadata().type;
    description.format = group.multiscale().is_null() ? "Zarr" : "OME-Zarr";
    description.typeOrigin = "Zarr array";
    for (const Node* node : {&root, &group, &arrayNode}) {
        description.files.insert(description.files.end(), node->files().begin(), node->files().end());
    }
    description.metadata.push_back({"zarr_attributes", group.text()});
    describeAxes(image, group, arrayNode, array->metadata().shape);
    requireSupportedSize(image.axes);
    describeChannels(description, member(group.attribute("omero"), "channels"));
    findLostChunks(image, array->census(), group, request.options);
    return image;
}

} // namespace apr::readers
