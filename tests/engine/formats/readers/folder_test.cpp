#include "engine/formats/readers/find_sources.h"
#include "tests/engine/formats/readers/examples.h"

#include <QTest>
#include <fmt/format.h>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

constexpr Place stack{1, 1, 12, exampleRows, exampleColumns};

/// `pattern` takes t, c, z, the channel's dye and its wavelength, and a time stamp.
void writePlanes(const fs::path& folder, const std::string& pattern, Place extent) {
    constexpr std::array dyes{"Cy5", "DAPI", "GFP"};
    constexpr std::array wavelengths{405, 488, 561};
    int stamp = 1000;
    for (const Place& place : placesInOrder("TCZ", extent)) {
        stamp += 37 + place.z;
        const std::string name = fmt::format(fmt::runtime(pattern), place.t, place.c, place.z + 1,
                                             dyes[place.c], wavelengths[place.c], stamp);
        writeFile(folder / name, tiffOf({place}));
    }
}

} // namespace

class FolderTest : public QObject {
    Q_OBJECT

private slots:
    void ordersByNumberAndListsWhatItSkips() {
        const Scratch scratch;
        writePlanes(scratch.path(), "plane{2}.tif", stack);
        fs::rename(scratch / "plane10.tif", scratch / "plane10.TIFF");
        writeFile(scratch / "._plane1.tif", "resource fork");
        writeFile(scratch / "notes.txt", "text");
        writeFile(scratch / "MAX_projection.tif", tiffOf({{}}));
        const auto source = openSource(scratch.path());
        VERIFY_NONE(mismatch(*source, stack));
        QCOMPARE(source->description().files.size(), 12U);
        QCOMPARE(source->description().notes.at(0).text(),
                 "Skipped: ._plane1.tif, MAX_projection.tif, notes.txt.");
    }

    void findsTheAxesInTheNames() {
        for (const char* pattern :
             {"e1_t{0:03}_c{1}_z{2:03}.tif", "Z{2}C{1}T{0}.tif", "img_{0:09}_{3}_{2:03}.tif",
              "img_channel{1:03}_position000_time{0:09}_z{2:03}.tif", "{5}ms_t{0}_{4}_{2}.tif",
              "myTime-{0} ch{4} slice {2}.tiff", "r01c02f01p{2:02}-ch{1}sk{0}.tiff"}) {
            const Scratch scratch;
            writePlanes(scratch.path(), pattern, exampleExtent);
            const std::string wrong = mismatch(*openSource(scratch.path()), exampleExtent);
            VERIFY_NONE(wrong.empty() ? wrong : pattern + (": " + wrong));
        }
    }

    void keepsThumbnailsOutOfTheChannels() {
        const Scratch scratch;
        writePlanes(scratch.path(), "z{2}.tif", stack);
        TiffBuilder thumbnail;
        thumbnail.addPage({}, {}, 2, 3);
        for (int z = 1; z <= stack.z; ++z) {
            writeFile(scratch / fmt::format("z{}_thumb.tif", z), thumbnail.bytes());
        }
        VERIFY_NONE(mismatch(*openSource(scratch.path()), stack));
    }

    void ignoresTheDescriptionOfTheStackThatWasSplit() {
        const Scratch scratch;
        writePlanes(scratch.path(), "{2}.tif", stack);
        writeFile(scratch / "1.tif",
                  tiffOf({{}}, {{270, textTag("ImageJ=1.54\nimages=12\nslices=12\nunit=um\nspacing=2")}}));
        VERIFY_NONE(mismatch(*openSource(scratch.path()), stack));
        QCOMPARE(voxelSizeOf(*openSource(scratch.path())), "2 ? ?");
    }

    void takesStagePositionsAsSeries() {
        const Scratch scratch;
        writePlanes(scratch.path(), "pos{0}_c{1}_z{2}.tif", exampleExtent);
        const auto second = [](Place place) { return patternAt({1, place.c, place.z, place.y, place.x}); };
        VERIFY_NONE(mismatch(*openSource(scratch.path(), withSeries(1)),
                             {1, 3, 4, exampleRows, exampleColumns}, second));
    }

    void joinsStacksOnlyIfTheirNamesSayHow() {
        const Scratch scratch;
        for (const Place& file : placesInOrder("TC", exampleExtent)) {
            const std::string bytes =
                tiffOf({{file.t, file.c, 0}, {file.t, file.c, 1}, {file.t, file.c, 2}, {file.t, file.c, 3}});
            writeFile(scratch / fmt::format("series/a_t{}_c{}.tif", file.t, file.c), bytes);
            writeFile(scratch / fmt::format("samples/mouse{}.tif", file.c), bytes);
        }
        VERIFY_NONE(mismatch(*openSource(scratch / "series"), exampleExtent));
        VERIFY_NONE(lacks(errorOf(scratch / "samples"), "separate images"));
    }

    void namesAGapOrAnOddPlane() {
        const Scratch scratch;
        writePlanes(scratch.path(), "z{2:03}.tif", stack);
        fs::remove(scratch / "z005.tif");
        VERIFY_NONE(lacks(errorOf(scratch.path()),
                          "11 of 12 planes are readable (there is a gap in the numbering: missing z005.tif"));
        VERIFY_NONE(mismatch(*openSource(scratch.path(), acceptingPartial()),
                             {1, 1, 4, exampleRows, exampleColumns}));
        TiffBuilder smaller;
        smaller.addPage({}, {}, 5, 9);
        writeFile(scratch / "z005.tif", smaller.bytes());
        VERIFY_NONE(lacks(errorOf(scratch.path()), "z005.tif: it has a plane of 5 × 9"));
        writeFile(scratch / "z005.tif", tiffOf({{}, {}}));
        VERIFY_NONE(lacks(errorOf(scratch.path()), "z005.tif: it has 2 planes"));
        writeFile(scratch / "z5.tif", tiffOf({{}}));
        VERIFY_NONE(lacks(errorOf(scratch.path()), "z005.tif and z5.tif have the same number"));
    }

    void checksEveryFileOfALargeFolderByTheTimeItIsRead() {
        const Scratch scratch;
        writePlanes(scratch.path(), "{2}.tif", {1, 1, 1100});
        writeFile(scratch / "2.tif", tiffOf({{}}, {{258, longTag(8)}}));
        VERIFY_NONE(lacks(errorOf(scratch.path()), "2.tif: it has a plane of 6 × 9, uint8"));
    }

    void findsEachImageOfATreeOnce() {
        const Scratch scratch;
        writePlanes(scratch / "planes", "z{2}.tif", stack);
        writeOmeSet(scratch / "set", "c0.ome.tif");
        writeZarr2(scratch.path());
        writeBigDataViewer(scratch.path());
        for (const char* name : {"stack10.tif", "stack2.tif", ".hidden.tif", "vendor.czi", "notes.txt"}) {
            writeFile(scratch / name, tiffOf(placesInOrder("Z", stack)));
        }
        fs::create_directory_symlink(scratch.path(), scratch / "planes/loop");
        std::string found;
        for (const fs::path& path : findSources(scratch.path())) {
            found += path.lexically_relative(scratch.path()).string() + ' ';
        }
        QCOMPARE(found, "stack2.tif stack10.tif vendor.czi views.xml planes plate.ome.zarr set/c0.ome.tif ");
        QCOMPARE(sourceName(scratch / "plate.ome.zarr/"), "plate");
        QCOMPARE(sourceName(scratch / "views.h5:/s00"), "views");
    }
};

QTEST_APPLESS_MAIN(FolderTest)
#include "folder_test.moc"
