#include "engine/formats/readers/find_sources.h"
#include "engine/formats/readers/pattern_preview.h"
#include "tests/engine/formats/readers/examples.h"

#include <QTest>
#include <fmt/ranges.h>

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

/// One plane for each name, in the order of z.
Place writeStack(const fs::path& folder, const std::vector<std::string>& names) {
    for (int z = 0; z < std::ssize(names); ++z) {
        writeFile(folder / (names[z] + ".tif"), tiffOf({{0, 0, z}}));
    }
    return {1, 1, static_cast<int>(names.size()), exampleRows, exampleColumns};
}

std::string sourcesBelow(const fs::path& root, const std::string& pattern = {}) {
    std::string found;
    for (const fs::path& path : findSources(root, {}, pattern)) {
        found += path.lexically_relative(root).string() + ' ';
    }
    return found;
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

    void knowsTheNamesOfInstruments_data() {
        QTest::addColumn<QString>("names");
        for (const char* names :
             {"plate_@_T000{0}F001L01A0{1}Z0{2}C0{1}.tif",
              "W00#F0001T000{0}Z00{2}C{1}.tif",
              "Images/r#c02f01p0{2}-ch{1}sk{0}fk1fl1.tiff",
              "r01c#f01p0{2}-ch0{1}t0{0}.tiff",
              "@--W000#--P00001--Z0000{2}--T0000{0}--{3}.tif",
              "image--L000{0}--S00--U#--V00--J08--E00--O01--X00--Y00--T000{0}--Z0{2}--C0{1}.ome.tif",
              "TileScan 1--Stage#--t0{0}--Z0{2}--C0{1}.tif",
              "Series001_t0{0}_s#_z0{2}_ch0{1}.tif",
              "Chan{3:.1}_0#_001_00{2}_00{0}.tif",
              "embryot0{0}xy#z{2}c{1}.tif",
              "embryoxy#t0{0}z{2}c{1}.tif",
              "Pos#/img_00000000{0}_{3}_00{2}.tif",
              "img_channel00{1}_position0#_time00000000{0}_z00{2}.tif",
              "Iter_000{0}_CamA_ch{1}_CAM1_stack0000_{4}nm_0msec_{5}msecAbs_0#x_000y_000z_000{0}t.tif",
              "cell#_ch{1}_stack000{0}_{4}nm_000{5}msec_002{5}msecAbs.tif",
              "run_w{1}{3}_s#_t{0}_z{2}.TIF",
              "tile#/{3}/t{0}_{2}.tif",
              "AssayPlate_Greiner_781956_@_T000{0}F001L01A01Z0{2}C0{1}.tif",
              "W#F127T000{0}Z0{2}C{1}.tif",
              "--W000#--P00001--Z0000{2}--T0000{0}--nucleus-{3}.tif",
              "image--L000{0}--J08--E00--X#--Y00--T000{0}--Z0{2}--C0{1}.ome.tif",
              "image--L0000--S00--U#--V00--J00--X00--Y00--T000{0}--Z0{2}--C0{1}.ome.tif",
              "I--L0000--S00--U00--V#--J102--E00--O01--X00--Y00--T000{0}--C0{1}.ome.tif",
              ("Scan_Iter_000{0}_0000_0000_0000_CamB_ch{1}_CAM1_stack0000_{4}nm_0000000msec_{5}msecAbs_000x_"
               "0#y_001z_000{0}t.tif"),
              "view#_ch0_487_ch1_561_ch{1}_stack000{0}_{1}nm_0000000msec_{5}msecAbs.tif",
              "560_5_CamB_ch{1}_CAM1_stack000{0}_560nm_{5}msec_{5}msecAbs_0#x_000y_000z_0000t_decon.tif",
              "glucgal2T0{0}XY#Z{2}C{1}.tif",
              "t0{0}xy#z0{2}c{1}.tif",
              "Pos#/img_00000000{0}_{4} nm_00{2}.tif",
              "Position #--t0{0}--Z0{2}--C0{1}.tif"}) {
            QTest::newRow(names) << names;
        }
    }

    /// Each row has two wells or positions: @ is the well's name and # its number.
    void knowsTheNamesOfInstruments() {
        QFETCH(QString, names);
        const Scratch scratch;
        const bool holdsStacks = !names.contains("{2}");
        for (const auto& [well, number] : {std::pair{"D08", "08"}, {"E03", "15"}}) {
            const std::string pattern = QString(names).replace('@', well).replace('#', number).toStdString();
            writePlanes(scratch.path(), pattern, {2, 3, holdsStacks ? 1 : 4});
        }
        SourceOptions options{.pattern = names.count('/') > 1 ? "tile{s}/{c}/t{t}_{z}.tif" : ""};
        options.series = 1;
        const auto source = openSource(scratch.path(), options);
        QCOMPARE(source->description().series.size(), 2U);
        VERIFY_NONE(mismatch(*source, {2, 3, holdsStacks ? 1 : 4, exampleRows, exampleColumns}));
    }

    void offersAPatternWhereItIsInDoubt_data() {
        QTest::addColumn<QStringList>("names");
        QTest::addColumn<QString>("offer");
        QTest::addColumn<QString>("shape");
        const auto row = [](const char* name, const QStringList& names, const char* offer,
                            const char* shape) { QTest::newRow(name) << names << offer << shape; };
        row("two specimens", {"control_z{2}_ch{1}", "treated_z{2}_ch{1}"}, "{s}_z{z}_ch{c}.tif",
            "2 of 1 3 4");
        row("words that are no dyes", {"GFP_{2}", "control_{2}"}, "{c}_{z}.tif", "1 of 1 2 4");
        row("wells", {"B03_z{2}_c{1}", "B04_z{2}_c{1}", "C05_z{2}_c{1}", "C06_z{2}_c{1}"},
            "{s}{s}_z{z}_c{c}.tif", "4 of 1 3 4");
        row("wells without z", {"B03_c{1}", "B04_c{1}"}, "B{s}_c{c}.tif", "2 of 1 3 1");
        row("joined label", {"embryot0{0}z{2}"}, "embryot{t}z{z}.tif", "1 of 2 1 4");
        row("joined label without z", {"embryot0{0}c{1}"}, "embryot{t}c{c}.tif", "1 of 2 3 1");
        row("wells of a row that is a label", {"C03_z{2}", "C04_z{2}", "D05_z{2}", "D06_z{2}"},
            "{s}{s}_z{z}.tif", "4 of 1 1 4");
        row("Nikon's running number", {"seq000{0}xy01c{1}"}, "seq{t}xy01c{c}.tif", "1 of 2 3 1");
        row("two numbers in step", {"t{2}_z{2}"}, "t*_z{z}.tif", "1 of 1 1 4");
        row("two bare numbers", {"img_{1}_{2}"}, "img_{c}_{z}.tif", "1 of 1 3 4");
        row("two labels for time", {"cycle{1}_t{0}_z{2}"}, "cycle{t}_t{s}_z{z}.tif", "2 of 3 1 4");
        row("planes called channels", {"ch0000{2}"}, "ch{z}.tif", "1 of 1 1 4");
        row("zeros left out", {"img", "img_z00{2}", "img_channel001", "img_channel001_z00{2}"},
            "img<_channel{c}><_position{s}><_time{t}><_z{z}>.tif", "1 of 1 2 5");
        row("a dye with a number", {"DAPI_{2}", "Iba1_{2}"}, "{c}_{z}.tif", "1 of 1 2 4");
        row("a stray of the family", {"img_z{2}", "img_z3 (copy)"}, "img_z{z}.tif", "1 of 1 1 4");
        row("numbered subfolders", {"mouse{0}/c{1}"}, "mouse{s}/c{c}.tif", "2 of 1 3 1");
    }

    void offersAPatternWhereItIsInDoubt() {
        QFETCH(QStringList, names);
        QFETCH(QString, offer);
        QFETCH(QString, shape);
        const Scratch scratch;
        for (const QString& name : names) {
            writePlanes(scratch.path(), name.toStdString() + ".tif", exampleExtent);
        }
        const Message doubt = failureOf(scratch.path());
        QCOMPARE(doubt.remedy, Remedy::SetPattern);
        QCOMPARE(doubt.pattern, offer.toStdString());
        const SourceDescription facts = openSource(scratch.path(), {.pattern = doubt.pattern})->description();
        QCOMPARE(fmt::format("{} of {} {} {}", facts.series.size(), facts.timePoints, facts.channelCount(),
                             facts.shape.z),
                 shape.toStdString());
    }

    void ordersPlanesThatAreNamedByPosition() {
        for (const std::vector<std::string>& names : std::vector<std::vector<std::string>>{
                 {"psf_z-2", "psf_z-1", "psf_z0", "psf_z1", "psf_z2"},
                 {"z_-30", "z_-20", "z_-10"},
                 {"img-1", "img-2", "img-3"},
                 {"z-0.5", "z+0.0", "z+0.5"},
                 {"0.0", "0.5"},
                 {"z_stack_1", "z_stack_2"},
                 {"a1.1", "a1.2", "a1.3", "a1.4", "a1.5", "a1.6", "a1.7", "a1.8", "a1.9", "a1.10"},
                 {"z0um", "z0.25um", "z0.5um", "z0.75um", "z1um"},
                 {"4083_1024_000", "4083_1024_016", "4083_1024_032", "4083_1024_048", "4083_1024_065"}}) {
            const Scratch scratch;
            const Place extent = writeStack(scratch.path(), names);
            VERIFY_NONE(errorOf(scratch.path()));
            VERIFY_NONE(mismatch(*openSource(scratch.path()), extent));
        }
        const Scratch scratch;
        writeStack(scratch / "whole", {"000", "016", "032", "065", "081"});
        VERIFY_NONE(lacks(errorOf(scratch / "whole"), "5 of 6 planes are readable"));
        writeStack(scratch / "decimal", {"z0.0", "z0.5", "z1.5"});
        VERIFY_NONE(lacks(errorOf(scratch / "decimal"), "missing z1.0.tif"));
    }

    void keepsDifferentlyNumberedSetsApartUnlessTheyAreDyes() {
        const Scratch scratch;
        writeStack(scratch / "fewer", {"b_1", "b_2", "b_3", "b_4", "a_1", "a_2"});
        writeStack(scratch / "later", {"a_1", "a_2", "a_3", "a_4", "b_5", "b_6", "b_7", "b_8"});
        for (const char* folder : {"fewer", "later"}) {
            const auto source = openSource(scratch / folder);
            QCOMPARE(source->description().series.size(), 2U);
            VERIFY_NONE(mismatch(*source, {1, 1, 4, exampleRows, exampleColumns}));
        }
        writeStack(scratch / "cut", {"DAPI_1", "DAPI_2", "DAPI_3", "DAPI_4", "GFP_1"});
        VERIFY_NONE(lacks(errorOf(scratch / "cut"), "missing GFP_2.tif"));
    }

    void joinsChannelsThatHaveFoldersOfTheirOwn() {
        const Scratch scratch;
        const Place extent{1, 3, 4, exampleRows, exampleColumns};
        writePlanes(scratch / "stitched", "Ex_{4}_Em_{4}/0000{2}0.tiff", extent);
        writePlanes(scratch / "tiles", "Ex_{4}_Ch{1}/408360/408360_102400/0000{2}0.tiff", extent);
        writePlanes(scratch / "words", "{3}/z{2}.tif", extent);
        for (const char* folder : {"stitched", "tiles", "words"}) {
            VERIFY_NONE(mismatch(*openSource(scratch / folder), extent));
        }
        QCOMPARE(openSource(scratch / "words")->description().channels[1].name, "DAPI");
        QCOMPARE(sourcesBelow(scratch.path()), "stitched tiles words/Cy5 words/DAPI words/GFP ");
        QCOMPARE(sourcesBelow(scratch.path(), "{c}/z{z}.tif"), "words ");
    }

    void followsTheUsersPattern() {
        const Scratch scratch;
        writePlanes(scratch.path(), "{4}/a{5}-{0}-{2}.TIFF", exampleExtent);
        writeFile(scratch / "488/a.tif", tiffOf({{}}));
        const std::string pattern = "{c}/*-{t}-{z}.tif";
        const auto source = openSource(scratch.path(), {.pattern = pattern});
        VERIFY_NONE(mismatch(*source, exampleExtent));
        QCOMPARE(source->description().pattern, pattern);
        QCOMPARE(source->description().notes.back().text(), "Skipped: 488/a.tif.");
        const PatternPreview preview = previewPattern(scratch.path(), pattern);
        QCOMPARE(fmt::format("{} {} {} {}", preview.series, preview.times, preview.channels, preview.skipped),
                 R"([] ["0", "1"] ["405", "488", "561"] ["488/a.tif"])");

        for (const auto& [wrong, cause] : {std::pair{"{c}/*-{z}.tif", "have the same number"},
                                           {"{z}.tif", "none of its image files fits"},
                                           {"../*/{c}/*-{t}-{z}.tif", "none of its"},
                                           {"{c}/{x}.tif", "only the fields"},
                                           {"{c}/{z.tif", "only the fields"},
                                           {"<{c}/>{z}.tif", "needs a >"},
                                           {"/{z}.tif", "must lead from the folder"},
                                           {"*/*************************x", "none of its"}}) {
            VERIFY_NONE(lacks(errorOf(scratch.path(), {.pattern = wrong}), cause));
        }
        VERIFY_NONE(lacks(errorOf(scratch / "488/a.tif", {.pattern = pattern}), "is for a folder"));
    }

    void joinsStacksByAPattern() {
        const Scratch scratch;
        for (const Place& file : placesInOrder("CZ", {1, 3, 2})) {
            writeFile(scratch / fmt::format("{}{}.tif", file.c, file.z),
                      tiffOf({{0, file.c, 2 * file.z}, {0, file.c, 2 * file.z + 1}}));
        }
        VERIFY_NONE(mismatch(*openSource(scratch.path(), {.pattern = "{c}{z}.tif"}),
                             {1, 3, 4, exampleRows, exampleColumns}));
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
        VERIFY_NONE(mismatch(*openSource(scratch.path(), {.series = 1}),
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
        VERIFY_NONE(mismatch(*openSource(scratch.path(), {.acceptPartial = true}),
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
        QCOMPARE(sourcesBelow(scratch.path()),
                 "stack2.tif stack10.tif vendor.czi views.xml planes plate.ome.zarr set/c0.ome.tif ");
        QCOMPARE(sourceName(scratch / "plate.ome.zarr/"), "plate");
        QCOMPARE(sourceName(scratch / "views.h5:/s00"), "views");
    }
};

QTEST_APPLESS_MAIN(FolderTest)
#include "folder_test.moc"
