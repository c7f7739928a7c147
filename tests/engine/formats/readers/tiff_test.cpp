#include "engine/base/volume.h"
#include "tests/engine/formats/readers/examples.h"
#include "tests/support/test_volumes.h"

#include <QTest>
#include <tiffio.h>

#include <fstream>
#include <random>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

/// One of the ways in which libtiff can store a stack.
struct Layout {
    explicit Layout(unsigned seed) {
        std::mt19937 random(seed);
        const auto among = [&]<class Item>(std::initializer_list<Item> items) {
            return items.begin()[random() % items.size()];
        };
        const auto upTo = [&](int most) { return 1 + static_cast<int>(random() % most); };
        extent = {1, among({1, 1, 1, 2, 3, 4}), upTo(4), upTo(90), upTo(among({50, 150}))};
        std::tie(format, bits) = among({std::pair{1, 1},
                                        {1, 8},
                                        {1, 12},
                                        {1, 16},
                                        {1, 16},
                                        {1, 32},
                                        {2, 8},
                                        {2, 16},
                                        {2, 32},
                                        {3, 32},
                                        {3, 64}});
        mode = among({"wl", "wb", "w8l", "w8b"});
        compression = among({COMPRESSION_NONE, COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE,
                             COMPRESSION_PACKBITS, COMPRESSION_ZSTD});
        predictor = bits % 8 == 0 && compression == COMPRESSION_LZW && random() % 2 == 0;
        planar = random() % 2 == 0;
        tiled = random() % 3 == 0;
        rows = tiled ? 16 * upTo(2) : among({1, 7, extent.y});
        columns = tiled ? among({16, 48}) : extent.x;
    }

    [[nodiscard]] double valueAt(Place place) const {
        const int value = patternAt(place) % (1 << std::min(bits, 16));
        return format == SAMPLEFORMAT_UINT  ? value
               : format == SAMPLEFORMAT_INT ? value - (1 << (std::min(bits, 16) - 1))
                                            : value / 4.0 - 99;
    }

    Place extent;
    int format = 0;
    int bits = 0;
    const char* mode = nullptr;
    int compression = 0;
    bool predictor = false;
    bool planar = false;
    bool tiled = false;
    int rows = 0;
    int columns = 0;
};

std::string rowBytes(const Layout& layout, Place first) {
    const int samples = layout.planar ? 1 : layout.extent.c;
    std::string bytes(divideUp(layout.columns * samples * layout.bits, 8), '\0');
    for (int i = 0; i < layout.columns * samples; ++i) {
        const double value =
            layout.valueAt({0, first.c + i % samples, first.z, first.y, first.x + i / samples});
        const auto integer = static_cast<std::int64_t>(value);
        if (const std::size_t width = layout.bits / 8; layout.bits % 8 == 0) {
            const std::string element = layout.format != SAMPLEFORMAT_IEEEFP ? bytesOf(integer)
                                        : width == 4 ? bytesOf(static_cast<float>(value))
                                                     : bytesOf(value);
            bytes.replace(i * width, width, element, 0, width);
            continue;
        }
        for (int bit = 0, at = i * layout.bits; bit < layout.bits; ++bit, ++at) {
            bytes[at / 8] =
                static_cast<char>(bytes[at / 8] | (integer >> (layout.bits - 1 - bit) & 1) << (7 - at % 8));
        }
    }
    return bytes;
}

void writePage(TIFF* tiff, const Layout& layout, int z) {
    const Place extent = layout.extent;
    std::map<int, int> tags{{TIFFTAG_IMAGEWIDTH, extent.x},
                            {TIFFTAG_IMAGELENGTH, extent.y},
                            {TIFFTAG_BITSPERSAMPLE, layout.bits},
                            {TIFFTAG_COMPRESSION, layout.compression},
                            {TIFFTAG_PHOTOMETRIC, extent.c == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK},
                            {TIFFTAG_SAMPLESPERPIXEL, extent.c},
                            {TIFFTAG_PLANARCONFIG, layout.planar ? 2 : 1},
                            {TIFFTAG_SAMPLEFORMAT, layout.format},
                            {layout.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, layout.rows}};
    if (layout.tiled) {
        tags[TIFFTAG_TILEWIDTH] = layout.columns;
    }
    if (layout.predictor) {
        tags[TIFFTAG_PREDICTOR] = PREDICTOR_HORIZONTAL;
    }
    for (const auto& [tag, value] : tags) {
        TIFFSetField(tiff, tag, value);
    }
    const Place grid{1, layout.planar ? extent.c : 1, 1, divideUp(extent.y, layout.rows),
                     divideUp(extent.x, layout.columns)};
    std::uint32_t index = 0;
    for (const Place& chunk : placesInOrder("CYX", grid)) {
        std::string bytes;
        for (int y = chunk.y * layout.rows; y < (chunk.y + 1) * layout.rows && (layout.tiled || y < extent.y);
             ++y) {
            bytes += rowBytes(layout, {0, chunk.c, z, y, chunk.x * layout.columns});
        }
        (layout.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, index++, bytes.data(),
                                                                      std::ssize(bytes));
    }
    TIFFWriteDirectory(tiff);
}

constexpr Place stack{1, 1, 6, exampleRows, exampleColumns};

} // namespace

class TiffTest : public QObject {
    Q_OBJECT

private slots:
    void readsEveryLayoutThatLibtiffWrites() {
        for (unsigned seed = 0; seed < 300; ++seed) {
            const Layout layout(seed);
            TIFF* tiff = TIFFOpen((m_scratch / "a.tif").c_str(), layout.mode);
            for (int z = 0; z < layout.extent.z; ++z) {
                writePage(tiff, layout, z);
            }
            TIFFClose(tiff);
            const auto source = openSource(m_scratch / "a.tif", {}, seed % 2 == 0 ? 0 : defaultCacheBytes);
            const std::string wrong =
                mismatch(*source, layout.extent, [&](Place place) { return layout.valueAt(place); });
            VERIFY_NONE(wrong.empty() ? wrong : "seed " + std::to_string(seed) + ": " + wrong);
        }
    }

    void followsDirectoriesBackwardsAndBeyondTwoGigabytes() {
        constexpr std::uint32_t far = 3'000'000'000;
        TiffBuilder first;
        first.addPage({});
        TiffBuilder second;
        second.addDirectory(far + 500);
        // The file starts with the second page's directory, which the one at 3 GB leads to.
        const std::string directory = first.bytes().substr(8 + planeBytes({}).size());
        const std::string near = second.bytes().substr(8);
        std::string farDirectory = directory.substr(0, directory.size() - 4) + bytesOf(8 + 108);
        const fs::path path = writeFile(m_scratch / "far.tif",
                                        first.bytes().substr(0, 4) + bytesOf(far) + planeBytes({}) + near);
        farDirectory.resize(500);
        std::fstream(path, std::ios::binary | std::ios::in | std::ios::out).seekp(far)
            << farDirectory + planeBytes({0, 0, 1});
        VERIFY_NONE(mismatch(*openSource(path), {1, 1, 2, exampleRows, exampleColumns}));
        fs::remove(path);
    }

    void keepsStoredValuesOfPaletteAndInvertedImages() {
        for (const std::uint32_t photometric : {PHOTOMETRIC_MINISWHITE, PHOTOMETRIC_PALETTE}) {
            VERIFY_NONE(mismatch(
                *openSource(write(tiffOf(placesInOrder("Z", stack), {{262, longTag(photometric)}}))), stack));
        }
    }

    void skipsThumbnailsWhetherMarkedOrNot() {
        for (const std::uint32_t marked : {0, 1}) {
            TiffBuilder tiff;
            for (const Place& place : placesInOrder("Z", stack)) {
                tiff.addPage({}, {{254, longTag(marked)}}, 2, 3);
                tiff.addPage(place);
            }
            VERIFY_NONE(mismatch(*openSource(write(tiff.bytes())), stack));
        }
    }

    void refusesAnOddPageWithinTheStack() {
        TiffBuilder tiff;
        for (const Place& place : placesInOrder("Z", stack)) {
            tiff.addPage(place, {}, place.z == 3 ? 2 : exampleRows, place.z == 3 ? 3 : exampleColumns);
        }
        VERIFY_NONE(lacks(errorOf(write(tiff.bytes())), "page 3 is 2 × 3"));
    }

    void takesPrintResolutionsAsUnknown() {
        const auto sizeFor = [&](std::uint32_t x, std::uint32_t y, std::uint32_t unit) {
            return voxelSizeOf(*openSource(write(
                tiffOf({{}}, {{282, fractionTag(x, 1)}, {283, fractionTag(y, 1)}, {296, longTag(unit)}}))));
        };
        QCOMPARE(sizeFor(20'000, 40'000, RESUNIT_CENTIMETER), "? 0.25 0.5");
        QCOMPARE(sizeFor(25'400, 50'800, RESUNIT_INCH), "? ? ?");
        QCOMPARE(sizeFor(64, 93, RESUNIT_INCH), "? ? ?");
        QCOMPARE(sizeFor(72, 72, RESUNIT_INCH), "? ? ?");
        QCOMPARE(sizeFor(5, 5, RESUNIT_NONE), "? ? ?");
    }

    void letsTheUserCorrectAxesAndVoxelSize() {
        const fs::path path = write(tiffOf(placesInOrder("TZC", exampleExtent)));
        SourceOptions options{.axes = "T2ZC3YX"};
        options.voxelSizeUm = {2, 0.25, 0.5};
        const auto source = openSource(path, options);
        VERIFY_NONE(mismatch(*source, exampleExtent));
        QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
        QCOMPARE(source->description().axesOrigin, "set by the user");
        QCOMPARE(openSource(path, {.axes = "tyx"})->description().timePoints, 24);
        for (const char* axes : {"TZYX", "ZC5YX", "ZZX", "QYX", "ZY3X"}) {
            QVERIFY_THROWS_EXCEPTION(SettingsError, std::ignore = openSource(path, {.axes = axes}));
        }
        QVERIFY_THROWS_EXCEPTION(SettingsError, std::ignore = openSource(path, {.series = 1}));
        QVERIFY_THROWS_EXCEPTION(SettingsError, std::ignore = source->volume(3, 0));
    }

    void cropsARegion() {
        const auto volume = openSource(write(tiffOf(placesInOrder("Z", stack))))->volume(0, 0);
        const std::vector<float> voxels = voxelsAsFloats(*cropVolume(volume, {{2, 4}, {5, 6}, {8, 9}}));
        QCOMPARE(std::vector<int>(voxels.begin(), voxels.end()),
                 (std::vector{patternAt({0, 0, 2, 5, 8}), patternAt({0, 0, 3, 5, 8})}));
        QVERIFY_THROWS_EXCEPTION(SettingsError, std::ignore = cropVolume(volume, {{0, 7}, {0, 1}, {0, 1}}));
    }

    void neverPassesATruncatedFileAsWhole() {
        const std::string whole = tiffOf(placesInOrder("Z", stack));
        for (std::size_t size = 0; size < whole.size(); ++size) {
            VERIFY_NONE(lacks(errorOf(write(whole.substr(0, size))), "a.tif"));
        }
        const fs::path path = write(whole.substr(0, whole.size() - 20));
        VERIFY_NONE(lacks(errorOf(path), "5 of 6 planes are readable"));
        VERIFY_NONE(
            mismatch(*openSource(path, {.acceptPartial = true}), {1, 1, 5, exampleRows, exampleColumns}));
    }

    void noticesAFileThatShrinksWhileOpen() {
        const fs::path path = write(tiffOf(placesInOrder("Z", stack)));
        const auto source = openSource(path);
        fs::resize_file(path, 500);
        QVERIFY_THROWS_EXCEPTION(InputError, voxelsAsFloats(*source->volume(0, 0)));
    }

    void namesTheCauseOfBadInput() {
        VERIFY_NONE(lacks(errorOf(m_scratch / "absent.tif"), "absent.tif: the file does not exist"));
        VERIFY_NONE(lacks(errorOf(write("")), "empty"));
        VERIFY_NONE(
            lacks(errorOf(write("some text")), "none of the formats that can be read: HDF5, Zeiss CZI"));
        VERIFY_NONE(lacks(errorOf(write("OLYMPUSRAWFORMAT")), "Olympus OIR"));
        VERIFY_NONE(lacks(errorOf(writeFile(m_scratch / "a.oib", "x")),
                          "Olympus OIB, is not supported. Export it as OME-TIFF"));
        VERIFY_NONE(lacks(errorOf(write(tiffOf({{}}, {{259, longTag(50002)}}))), "JPEG XL"));
        VERIFY_NONE(
            lacks(errorOf(write(tiffOf({{}}, {{259, longTag(COMPRESSION_ADOBE_DEFLATE)}}))), "damaged"));
        VERIFY_NONE(lacks(errorOf(write(tiffOf({{}}, {{256, longTag(4'000'000'000)}}))), "claims a length"));
        VERIFY_NONE(lacks(errorOf(write(tiffOf({{}}, {{258, longTag(0)}}))), "no bits"));
        const Tags bomb{{256, longTag(30'000)},
                        {257, longTag(30'000)},
                        {278, longTag(30'000)},
                        {259, longTag(COMPRESSION_LZW)}};
        VERIFY_NONE(lacks(errorOf(write(tiffOf({{}}, bomb))), "claims that 108 bytes hold"));
        TiffBuilder loop;
        for (const Place& place : placesInOrder("Z", stack)) {
            loop.addPage(place);
        }
        loop.closeLoop();
        VERIFY_NONE(lacks(errorOf(write(loop.bytes())), "loop"));
    }

private:
    fs::path write(const std::string& bytes) { return writeFile(m_scratch / "a.tif", bytes); }

    Scratch m_scratch;
};

QTEST_APPLESS_MAIN(TiffTest)
#include "tiff_test.moc"
