#include "tests/engine/formats/readers/vendor_examples.h"

#include <QTest>

#include <cmath>

using namespace apr;
using namespace apr::test;

namespace {

/// Such as "10 to 200, none".
QString rangesOf(const Path& path) {
    const auto source = openSource(path);
    QStringList ranges;
    for (const auto& [name, colour, range] : source->description().channels) {
        ranges += range ? QString("%1 to %2").arg(range->low).arg(range->high) : "none";
    }
    return ranges.join(", ");
}

Path writeWithKeys(const Path& file, Place extent, const std::string& keys) {
    return writeFile(file, tiffOf(placesInOrder("ZC", extent), {{270, textTag("ImageJ=1.54\n" + keys)}}));
}

} // namespace

class DisplayRangeTest : public QObject {
    Q_OBJECT

private slots:
    void keepsOnlyARangeThatSaysSomething() {
        for (const auto& [low, high] : {std::pair(0.0, 255.0),
                                        {0, 4095},
                                        {0, 65535},
                                        {-32768, 32767},
                                        {0, 0},
                                        {9, 3},
                                        {1, 1 + 1e-12},
                                        {0, HUGE_VAL},
                                        {std::nan(""), 5},
                                        {-1e300, 5}}) {
            QCOMPARE(tellingRange(low, high), std::nullopt);
        }
        QCOMPARE(tellingRange(std::nullopt, 5), std::nullopt);
        for (const auto& [low, high] : {std::pair(0.0, 1.0), {0, 127}, {0, 4000}, {1, 256}, {-0.5, 0.25}}) {
            QCOMPARE(tellingRange(low, high), (DisplayRange{low, high}));
        }
    }

    void readsImageJs() {
        const Scratch scratch;
        QCOMPARE(rangesOf(writeImageJ(scratch.path(), false)), "10 to 170.5, none, none");
        const std::string range = "min=73.0\nmax=2277.0\n";
        QCOMPARE(rangesOf(writeWithKeys(scratch / "one.tif", {1, 1, 4}, "slices=4\n" + range)), "73 to 2277");
        QCOMPARE(rangesOf(writeWithKeys(scratch / "two.tif", {1, 2, 2}, "channels=2\nslices=2\n" + range)),
                 "none, none");
        for (const char* name : {"planes/z0.tif", "planes/z1.tif"}) {
            writeWithKeys(scratch / name, {1, 1, 1}, range);
        }
        QCOMPARE(rangesOf(scratch / "planes"), "none");
    }

    void readsThoseOfOpenFormats() {
        const Scratch scratch;
        QCOMPARE(rangesOf(writeZarr2(scratch.path())), "none, 5 to 900, none");
        QCOMPARE(rangesOf(writeZarr3(scratch.path())), "none, 5 to 900, none");
        QCOMPARE(rangesOf(writeImaris(scratch.path())), "none, 12.5 to 3000, none");
    }

    void readsThoseOfVendors() {
        const Scratch scratch;
        QCOMPARE(rangesOf(writeCzi(scratch.path(), cziPlanes())), "none, 0 to 3921, none");
        QCOMPARE(rangesOf(writeLif(scratch.path(), {{"cells"}})), "none, 819 to 2457, none");
        QCOMPARE(rangesOf(writeDeltaVision(scratch.path(), 0)), "40 to 3545, none, 7 to 7657");
        QCOMPARE(rangesOf(writeNd2(scratch.path())), "93 to 4302, none, none");
        QCOMPARE(rangesOf(writeNd2(scratch.path(), {.colour = true})), "none, none, 93 to 4302");
    }

    void ignoresNikonsLutsIfTheyAreOffOrDamaged() {
        const Scratch scratch;
        const Path path = writeNd2(scratch.path());
        replaceInFile(path, R"(<m_bViewLut value="1")", R"(<m_bViewLut value="0")");
        QCOMPARE(rangesOf(path), "none, none, none");
        replaceInFile(path, "</m_sLutParam>", "</m_sLutParaX>");
        QCOMPARE(rangesOf(path), "none, none, none");
        VERIFY_NONE(lacks(openSource(path)->description().notes.at(0).cause, "Its contrast cannot be kept"));
    }
};

QTEST_APPLESS_MAIN(DisplayRangeTest)
#include "display_range_test.moc"
