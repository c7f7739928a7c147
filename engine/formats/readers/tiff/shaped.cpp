#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/json.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/text/units.h"
#include "engine/formats/readers/tiff/conventions.h"

#include <fmt/format.h>
#include <tiff.h>

// tifffile describes an array by its shape, as {"shape": [5, 64, 64], "axes": "ZYX"} or, earlier, as
// shape=(5,64,64).

namespace apr::readers {
namespace {

struct ShapedArray {
    Index shape;
    std::string letters;
    std::string name;
    std::optional<double> spacing;
    std::string unit;
    /// How many axes of `shape` count pages.
    std::size_t pageRank = 0;
    /// The axis of `shape` for each axis of the page, or -1.
    std::array<int, 5> pageAxes{-1, -1, -1, -1, -1};
    std::size_t firstPage = 0;

    [[nodiscard]] std::int64_t pageCount() const { return product(std::span(shape).first(pageRank)); }
};

std::optional<ShapedArray> parseDescription(std::string_view text) {
    ShapedArray array;
    if (text.starts_with("shape=")) {
        for (const std::string_view length : splitText(text.substr(6), "(), L")) {
            array.shape.push_back(parseInteger(length).value_or(0));
        }
    } else if (text.starts_with('{') && text.find("\"shape\"") != std::string_view::npos) {
        const Json json = parseJson(text, "shape description");
        if (!member(json, "shape").isArray()) {
            return std::nullopt;
        }
        array.shape = integersOf(member(json, "shape"), "shape");
        array.letters = upperCase(textOf(member(json, "axes")));
        array.name = textOf(member(json, "name"));
        array.spacing = numberOf(member(json, "spacing"));
        array.unit = textOf(member(json, "unit"));
    }
    constexpr std::size_t mostAxes = 32;
    return array.shape.empty() || array.shape.size() > mostAxes ? std::nullopt : std::optional(array);
}

/// tifffile leaves axes of length 1 out of a page where it sees fit, so only the longer ones are matched.
bool matchToPage(ShapedArray& array, const PageFormat& format) {
    const Index page = format.shape();
    auto axis = static_cast<int>(array.shape.size());
    for (std::size_t i = page.size(); i-- > 0;) {
        if (page[i] > 1) {
            while (--axis >= 0 && array.shape[axis] == 1) {
            }
            if (axis < 0 || array.shape[axis] != page[i]) {
                return false;
            }
            array.pageAxes[i] = axis;
        }
    }
    array.pageRank = axis;
    return array.pageCount() > 0;
}

std::optional<ShapedArray> arrayAt(const OpenedTiff& tiff, std::uint32_t pageIndex) {
    const TiffPage& page = tiff.file->pages()[pageIndex];
    auto array = parseDescription(TiffDirectory(*tiff.stream, page.directory).text(TIFFTAG_IMAGEDESCRIPTION));
    return array && matchToPage(*array, *page.format) ? array : std::nullopt;
}

std::string guessWithSamples(const ShapedArray& array) {
    const int samples = std::max(array.pageAxes.front(), array.pageAxes.back());
    Index shape = array.shape;
    if (samples >= 0) {
        shape.erase(shape.begin() + samples);
    }
    std::string letters = shape.size() == 4 && samples >= 0 ? "TZYX" : guessLetters(shape);
    return samples < 0 ? letters : letters.insert(samples, "S");
}

/// tifffile marks a resolution as per inch unless it is told otherwise, and writes 1 without a unit for none.
void readCalibration(const OpenedTiff& tiff, const ShapedArray& array, SourceDescription& description) {
    if (array.unit.empty()) {
        return;
    }
    const bool unset = tiff.directory.integer(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH) == RESUNIT_NONE &&
                       tiff.directory.rational(TIFFTAG_XRESOLUTION) == 1;
    if (!description.voxelSizeUm[2] && !unset) {
        description.voxelSizeUm = tiff.sizeFromResolution(array.unit, array.unit);
    }
    description.voxelSizeUm[0] = toVoxelSize(array.spacing, array.unit);
    description.voxelSizeOrigin = "description and TIFF resolution tags";
}

void nameAxes(TiffPlan& plan, const ShapedArray& array, std::span<const std::uint32_t> pages) {
    std::string letters = array.letters;
    if (!namesAllAxes(letters, array.shape.size())) {
        letters = completeLetters(letters, array.shape.size());
        letters = letters.empty() ? guessWithSamples(array) : letters;
        plan.description.axesOrigin = "assumed from tifffile's shape description";
    }
    Axes axes = makeAxes(letters, array.shape);
    axes.resize(array.pageRank);
    for (std::size_t i = 0; i < array.pageAxes.size(); ++i) {
        const int axis = array.pageAxes[i];
        plan.pageLetters[i] = axis >= 0 ? letters[axis] : Axis::unnamed;
    }
    // A page's rows or columns of length 1 keep their letter unless another axis has taken it.
    for (const auto& [axis, letter] : {std::pair{PageFormat::Rows, 'Y'}, {PageFormat::Columns, 'X'}}) {
        const std::size_t named = letters.find(letter);
        if (array.pageAxes[axis] < 0 && named != std::string::npos && named >= array.pageRank &&
            array.shape[named] == 1) {
            plan.pageLetters[axis] = letter;
        }
    }
    plan.setAxes(axes, pages);
}

} // namespace

std::optional<TiffPlan> planShaped(const OpenedTiff& tiff) {
    std::optional<ShapedArray> array = arrayAt(tiff, tiff.file->imagePages().front());
    if (!array) {
        return std::nullopt;
    }
    const ShapedArray first = *array;
    tiff.file->addUnlistedPages(array->pageCount());
    const std::vector<std::uint32_t> pages = tiff.file->imagePages();
    const bool planeByPlane = array->pageCount() == 1 && (pages.size() > 1 || !tiff.file->damage().empty());
    std::vector<ShapedArray> arrays;
    for (std::size_t next = 0; array && !planeByPlane;) {
        array->firstPage = next;
        arrays.push_back(*array);
        next += std::min<std::uint64_t>(array->pageCount(), pages.size());
        if (next >= pages.size()) {
            break;
        }
        array = arrayAt(tiff, pages[next]);
    }
    if (!array || planeByPlane) {
        const bool manyAxes = !planeByPlane && arrays.front().pageRank > 1;
        TiffPlan plain = planPlainTiff(
            tiff, manyAxes ? "its shape description does not account for all of its pages" : "");
        readCalibration(tiff, first, plain.description);
        return plain;
    }
    TiffPlan plan = tiff.startPlan("TIFF with tifffile's shape description", "tifffile's shape description");
    SourceDescription& description = plan.description;
    description.series.clear();
    for (const ShapedArray& each : arrays) {
        description.series.push_back({each.name, lengthsText(each.shape)});
    }
    description.seriesIndex = tiff.request.series(arrays.size());
    const ShapedArray& chosen = arrays[description.seriesIndex];
    nameAxes(plan, chosen, std::span(pages).subspan(chosen.firstPage));
    description.voxelSizeUm = tiff.sizeFromResolution();
    description.voxelSizeOrigin = "TIFF resolution tags";
    readCalibration(tiff, chosen, description);
    return plan;
}

} // namespace apr::readers
