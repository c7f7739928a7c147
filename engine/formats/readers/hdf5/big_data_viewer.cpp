#include "engine/formats/readers/hdf5/hdf5_formats.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/n5/n5.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/text/xml.h"

#include <fmt/ranges.h>

#include <set>

#include <algorithm>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

/// The setups that differ only in their channel: one tile, angle and illumination, at the same time points.
struct View {
    std::string name;
    std::vector<pugi::xml_node> setups;
    /// The time points at which the XML says that it was not imaged.
    std::set<std::int64_t> missingTimes;
};

/// Leaves out the setups that were never imaged.
std::vector<View> groupSetups(pugi::xml_node sequence, const Index& times) {
    std::map<int, std::set<std::int64_t>> missingBySetup;
    for (const pugi::xml_node missing : sequence.child("MissingViews").children()) {
        if (const std::int64_t time = missing.attribute("timepoint").as_llong(-1);
            std::ranges::binary_search(times, time)) {
            missingBySetup[missing.attribute("setup").as_int(-1)].insert(time);
        }
    }
    std::vector<View> views;
    std::map<std::string, std::size_t> byKey;
    std::map<std::string, int> uses;
    for (const pugi::xml_node setup : sequence.child("ViewSetups").children("ViewSetup")) {
        const std::set<std::int64_t>& missing = missingBySetup[setup.child("id").text().as_int()];
        if (missing.size() == times.size()) {
            continue;
        }
        std::string name;
        for (const pugi::xml_node attribute : setup.child("attributes")) {
            if (const std::string_view kind = attribute.name();
                kind != "channel" && kind != "displaysettings") {
                name += fmt::format("{}{} {}", name.empty() ? "" : ", ", kind, attribute.text().get());
            }
        }
        // A channel that occurs again under the same attributes belongs to another view.
        const std::string key =
            fmt::format("{}|{}|{}", name, setup.child("size").text().get(), fmt::join(missing, ","));
        const int repeat = uses[key + '|' + setup.child("attributes").child("channel").text().get()]++;
        const auto [found, isNew] = byKey.try_emplace(fmt::format("{}|{}", key, repeat), views.size());
        if (isNew) {
            views.push_back({name.empty() ? setup.child("name").text().get() : name, {}, missing});
        }
        views[found->second].setups.push_back(setup);
    }
    return views;
}

/// A range, a list, or a pattern such as "0-10:2, 15, 30-20". Ascending, as BigDataViewer orders them.
Index timePointsOf(pugi::xml_node node) {
    std::string pattern =
        fmt::format("{}-{}", node.child("first").text().as_int(), node.child("last").text().as_int());
    if (node.attribute("type").value() != std::string_view("range")) {
        pattern = node.child("integerpattern").text().get();
        for (const pugi::xml_node entry : node.children()) {
            pattern +=
                fmt::format(",{}", entry.name() == std::string_view("id") ? entry.text().get()
                                                                          : entry.child("id").text().get());
        }
    }
    std::erase_if(pattern, [](unsigned char letter) { return letter <= ' '; });
    Index times;
    for (const std::string_view item : splitText(pattern, ",")) {
        Index numbers;
        for (const std::string_view number : splitText(item, "-:")) {
            numbers.push_back(parseInteger(number.substr(0, 12)).value_or(-1));
        }
        if (numbers.empty() || std::ranges::min(numbers) < 0) {
            fail("its time points, \"{}\", are not understood", item);
        }
        const std::int64_t step = numbers.size() > 2 ? std::max<std::int64_t>(1, numbers[2]) : 1;
        const std::int64_t span = numbers[numbers.size() > 1 ? 1 : 0] - numbers[0];
        for (std::int64_t offset = 0; offset <= std::abs(span); offset += step) {
            if (std::ssize(times) == limits::datasets) {
                fail("it claims more than the {} time points that are supported", limits::datasets);
            }
            times.push_back(numbers[0] + (span < 0 ? -offset : offset));
        }
    }
    std::ranges::sort(times);
    times.erase(std::ranges::unique(times).begin(), times.end());
    return times.empty() ? Index{0} : times;
}

fs::path dataFileOf(const fs::path& xml, pugi::xml_node root) {
    const pugi::xml_node loader = root.child("SequenceDescription").child("ImageLoader");
    const pugi::xml_node location = loader.child(loader.child("n5") ? "n5" : "hdf5");
    if (!location) {
        fail("its BigDataViewer images are stored as \"{}\", and only HDF5 and N5 are supported",
             loader.attribute("format").value());
    }
    const fs::path stated = trimmed(location.text().get());
    const fs::path folder = xml.parent_path();
    for (const fs::path& path :
         {folder / trimmed(root.child("BasePath").text().get()) / stated, folder / stated.filename()}) {
        if (loader.child("n5") ? fs::is_directory(path) : fs::is_regular_file(path)) {
            return path.lexically_normal();
        }
    }
    fail("its images are kept in {}, which is missing", stated.string());
}

std::string channelName(pugi::xml_node setup) {
    const std::string_view id = setup.child("attributes").child("channel").text().get();
    for (const pugi::xml_node channel :
         setup.parent().find_child_by_attribute("Attributes", "name", "channel")) {
        if (channel.child("id").text().get() == id && channel.child("name").text().get() != id) {
            return channel.child("name").text().get();
        }
    }
    return setup.child("name").text().get();
}

/// A text of x, y and z.
LengthsUm lengthsIn(std::string_view text, std::string_view unit, decltype(toVoxelSize) convert) {
    const std::vector<std::string_view> values = splitText(text, " \t\r\n");
    const auto at = [&](std::size_t i) {
        return values.size() == 3 ? convert(parseNumber(values[i]), unit) : std::nullopt;
    };
    return {at(2), at(1), at(0)};
}

void describe(SourceDescription& description, const View& view) {
    description.format = "BigDataViewer";
    description.axesOrigin = description.voxelSizeOrigin = "BigDataViewer XML";
    const pugi::xml_node first = view.setups.front();
    const std::string_view unit = first.child("voxelSize").child("unit").text().get();
    description.voxelSizeUm =
        lengthsIn(first.child("voxelSize").child("size").text().get(), unit, toVoxelSize);
    for (const pugi::xml_node tile : first.parent().find_child_by_attribute("Attributes", "name", "tile")) {
        if (tile.child("id").text().as_int() == first.child("attributes").child("tile").text().as_int(-1)) {
            description.stagePositionUm = lengthsIn(tile.child("location").text().get(), unit, toMicrometres);
        }
    }
    std::vector<std::string> missing;
    std::ranges::transform(view.missingTimes, std::back_inserter(missing),
                           [](std::int64_t time) { return std::to_string(time); });
    if (!missing.empty()) {
        description.notes.push_back(fmt::format("Its XML says that these time points were not imaged, and "
                                                "the others are counted without them: {}.",
                                                listSome(missing)));
    }
    description.channels.clear();
    for (const pugi::xml_node setup : view.setups) {
        description.channels.push_back({channelName(setup), {}});
    }
}

/// `data` is an HDF5 file or an N5 folder.
StoredImage openVolumes(const fs::path& data, const Index& times, const Index& setups,
                        const OpenRequest& request) {
    if (fs::is_directory(data)) {
        const auto pathOf = [&](std::int64_t time, std::int64_t channel) {
            return fmt::format("setup{}/timepoint{}/s0", setups[channel], times[time]);
        };
        return assembleN5Grid(data, std::ssize(times), std::ssize(setups), pathOf, request);
    }
    DatasetGrid grid;
    grid.file = hdf5::openFile(data);
    grid.timePoints = std::ssize(times);
    grid.channels = std::ssize(setups);
    grid.unsignedBits = holdsUnsignedBits(grid.file, fmt::format("s{:02}", setups.front()));
    grid.pathOf = [times, setups](std::int64_t time, std::int64_t channel) {
        return fmt::format("/t{:05}/s{:02}/0/cells", times[time], setups[channel]);
    };
    StoredImage image = assembleGrid(std::move(grid), request);
    image.description.typeOrigin = "BigDataViewer's convention";
    return image;
}

} // namespace

bool isBigDataViewerXml(std::string_view head) {
    return head.find('<') < 8 && head.find("<SpimData") != std::string_view::npos;
}

bool holdsUnsignedBits(hid_t file, const std::string& setup) {
    return hdf5::exists(file, setup + "/resolutions") &&
           hdf5::readText(hdf5::own(H5Gopen2, file, setup.c_str(), H5P_DEFAULT), "dataType") != "int16";
}

StoredImage openBigDataViewer(const OpenRequest& request) {
    std::string text = InputFile(request.path).wholeText();
    const pugi::xml_document document = parseXml(text, "XML");
    const pugi::xml_node sequence = document.child("SpimData").child("SequenceDescription");
    Index times = timePointsOf(sequence.child("Timepoints"));
    const std::vector<View> views = groupSetups(sequence, times);
    const int chosen = request.series(views.size());
    Index setups;
    for (const pugi::xml_node setup : views[chosen].setups) {
        setups.push_back(setup.child("id").text().as_int());
    }
    std::erase_if(times, [&](std::int64_t time) { return views[chosen].missingTimes.contains(time); });
    StoredImage image =
        openVolumes(dataFileOf(request.path, document.child("SpimData")), times, setups, request);
    SourceDescription& description = image.description;
    describe(description, views[chosen]);
    description.seriesIndex = chosen;
    description.series.clear();
    for (const View& view : views) {
        description.series.push_back({view.name, {}});
    }
    if (const std::string_view version = document.child("SpimData").attribute("version").as_string("0.2");
        version != "0.2") {
        description.notes.push_back(unknownVersionNote("BigDataViewer XML", version));
    }
    description.metadata.push_back({"bigdataviewer_xml", std::move(text)});
    return image;
}

} // namespace apr::readers
