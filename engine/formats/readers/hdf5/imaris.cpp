#include "engine/formats/readers/hdf5/hdf5_formats.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace apr::readers {
namespace {

constexpr std::string_view unnamed = "(name not specified)";

/// Where one of a file's images is. The first is DataSet, the second DataSet1.
struct Groups {
    explicit Groups(int index)
        : fullResolution(fmt::format("/DataSet{}/ResolutionLevel 0", index > 0 ? std::to_string(index) : "")),
          info(fmt::format("/DataSetInfo{}", index > 0 ? std::to_string(index) : "")) {}

    std::string fullResolution;
    std::string info;
};

/// The attributes of a group that may be absent. Imaris writes all of them as text.
class Section {
public:
    Section(hid_t file, const std::string& path) {
        hdf5::prepareThread();
        m_group = hdf5::Handle(H5Gopen2(file, path.c_str(), H5P_DEFAULT));
    }

    [[nodiscard]] std::string text(const std::string& name) const {
        return m_group < 0 ? std::string() : hdf5::readText(m_group, name).value_or("");
    }
    [[nodiscard]] std::optional<double> number(const std::string& name) const {
        const std::vector<double> numbers =
            m_group < 0 ? std::vector<double>() : hdf5::readNumbers(m_group, name);
        return numbers.empty() ? parseNumber(text(name)) : numbers.front();
    }
    /// 0 if it is absent.
    [[nodiscard]] std::int64_t count(const std::string& name) const {
        return number(name) > 0 ? static_cast<std::int64_t>(std::min(*number(name), 1e15)) : 0;
    }
    [[nodiscard]] std::vector<std::string> members() const {
        return m_group < 0 ? std::vector<std::string>() : hdf5::memberNames(m_group);
    }
    /// One more than the highest N of the members that are named "prefix N".
    [[nodiscard]] std::int64_t countNumbered(std::string_view prefix) const {
        std::int64_t count = 0;
        for (const std::string& name : members()) {
            const auto number =
                name.starts_with(prefix) ? parseInteger(name.substr(prefix.size(), 12)) : std::nullopt;
            count = std::max(count, number.value_or(-1) + 1);
        }
        return count;
    }

private:
    hdf5::Handle m_group;
};

/// From "2020-01-31 12:00:00.500".
std::optional<double> secondsOf(std::string_view stamp) {
    std::vector<double> fields;
    for (const std::string_view field : splitText(stamp, "-: T")) {
        fields.push_back(std::clamp(parseNumber(field).value_or(0), 0.0, 9999.0));
    }
    if (fields.size() != 6) {
        return std::nullopt;
    }
    const auto whole = [&](std::size_t i) { return static_cast<int>(fields[i]); };
    const std::chrono::sys_days day = std::chrono::year(whole(0)) / whole(1) / whole(2);
    return ((static_cast<double>(day.time_since_epoch().count()) * 24 + fields[3]) * 60 + fields[4]) * 60 +
           fields[5];
}

ChannelDescription describeChannel(const Section& channel) {
    const std::string colour = channel.text("Color");
    const std::vector<std::string_view> parts = splitText(colour, " ");
    std::uint32_t rgb = 0;
    for (const std::string_view part : parts) {
        rgb = rgb << 8 | std::lround(255 * std::clamp(parseNumber(part).value_or(0), 0.0, 1.0));
    }
    const std::string name = channel.text("Name");
    const std::string range = channel.text("ColorRange");
    std::vector<std::string_view> ends = splitText(range, " ");
    ends.resize(2);
    return {name == unnamed ? "" : name, parts.size() == 3 ? std::optional(rgb) : std::nullopt,
            tellingRange(parseNumber(ends[0]), parseNumber(ends[1]))};
}

void describe(StoredImage& image, hid_t file, const std::string& info) {
    SourceDescription& description = image.description;
    description.format = "Imaris";
    description.axesOrigin = "Imaris layout";
    description.voxelSizeOrigin = "Imaris extents";
    const Section extents(file, info + "/Image");
    const std::string unit = extents.text("Unit").empty() ? "um" : extents.text("Unit");
    for (int axis = 0; axis < 3; ++axis) {
        const auto low = extents.number(fmt::format("ExtMin{}", 2 - axis));
        const auto high = extents.number(fmt::format("ExtMax{}", 2 - axis));
        if (low && high) {
            description.voxelSizeUm[axis] =
                toVoxelSize((*high - *low) / static_cast<double>(image.axes[2 + axis].length), unit);
            description.stagePositionUm[axis] = toMicrometres(low, unit);
        }
    }
    description.channels.clear();
    for (std::int64_t channel = 0; channel < lengthAlong(image.axes, 'C'); ++channel) {
        description.channels.push_back(describeChannel({file, fmt::format("{}/Channel {}", info, channel)}));
    }
    const Section times(file, info + "/TimeInfo");
    const std::int64_t count = lengthAlong(image.axes, 'T');
    const auto first = secondsOf(times.text("TimePoint1"));
    if (const auto last = secondsOf(times.text(fmt::format("TimePoint{}", count)));
        first && last && count > 1) {
        description.timeIntervalSeconds =
            toSeconds(std::round(1e3 * (*last - *first)) / static_cast<double>(count - 1), "ms");
    }
    std::string text;
    for (const std::string& name : Section(file, info).members()) {
        text += attributesAsText(file, fmt::format("{}/{}", info, name));
    }
    description.metadata.push_back({"imaris_dataset_info", std::move(text)});
}

/// The datasets are padded to whole chunks.
Index trueSize(hid_t file, const Groups& groups) {
    const Section channel(file, groups.fullResolution + "/TimePoint 0/Channel 0");
    const Section image(file, groups.info + "/Image");
    Index size;
    for (const std::string letter : {"Z", "Y", "X"}) {
        size.push_back(channel.count("ImageSize" + letter) > 0 ? channel.count("ImageSize" + letter)
                                                               : image.count(letter));
    }
    return product(size) > 0 ? size : Index();
}

} // namespace

StoredImage openImaris(const OpenRequest& request) {
    DatasetGrid grid;
    grid.file = hdf5::openFile(request.path);
    const hid_t file = grid.file;
    const Section root(file, "/");
    const std::int64_t count =
        std::max({std::int64_t{1}, root.count("NumberOfDataSets"), root.countNumbered("DataSet")});
    const int chosen = request.series(count);
    const Groups groups(chosen);
    grid.timePoints = std::max(Section(file, groups.fullResolution).countNumbered("TimePoint "),
                               Section(file, groups.info + "/TimeInfo").count("FileTimePoints"));
    grid.channels = Section(file, groups.fullResolution + "/TimePoint 0").countNumbered("Channel ");
    grid.volume = trueSize(file, groups);
    grid.pathOf = [groups](std::int64_t time, std::int64_t channel) {
        return fmt::format("{}/TimePoint {}/Channel {}/Data", groups.fullResolution, time, channel);
    };
    StoredImage image = assembleGrid(std::move(grid), request);
    describe(image, file, groups.info);
    SourceDescription& description = image.description;
    description.seriesIndex = chosen;
    description.series.resize(count);
    for (int index = 0; count > 1 && index < count; ++index) {
        const std::string name = Section(file, Groups(index).info + "/Image").text("Name");
        description.series[index] = {name == unnamed ? "" : name, lengthsText(trueSize(file, Groups(index)))};
    }
    if (const std::string version = root.text("ImarisVersion");
        !version.empty() && !version.starts_with("5.")) {
        description.notes.push_back(unknownVersionNote("Imaris", version));
    }
    return image;
}

} // namespace apr::readers
