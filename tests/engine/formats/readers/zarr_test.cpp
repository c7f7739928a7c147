#include "tests/engine/formats/readers/examples.h"
#include "tests/support/test_volumes.h"

#include <QTest>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

class ZarrTest : public QObject {
    Q_OBJECT

private slots:
    void readsBothVersions() {
        const Scratch scratch;
        for (const fs::path& path : {writeZarr2(scratch.path()), writeZarr3(scratch.path())}) {
            const auto source = openSource(path);
            const SourceDescription& description = source->description();
            VERIFY_NONE(mismatch(*source, exampleExtent));
            QCOMPARE(voxelSizeOf(*source), exampleVoxelSize);
            QCOMPARE(source->volume(0, 0)->chunkShape(), (Shape{2, 4, 4}));
            QCOMPARE(description.timeIntervalSeconds, 90);
            QCOMPARE(description.stagePositionUm, (LengthsUm{6, 0, 7}));
            QCOMPARE(description.channels[0].name, "DAPI");
            QCOMPARE(description.channels[0].colour, 0x0000FFU);
            QVERIFY(description.notes.empty());
        }
        VERIFY_NONE(lacks(metadataOf(*openSource(scratch / "plate.ome.zarr"), "ome_xml"), "well"));
    }

    void doesNotFillAnAbsentChannelUnlessToldThatItIsEmpty() {
        const Scratch scratch;
        const fs::path path = writeZarr3(scratch.path());
        fs::remove_all(path / "full/c/1/2");
        VERIFY_NONE(lacks(errorOf(path), "20 of 24 planes are readable"));
        QCOMPARE(failureOf(path).remedy, Remedy::AcceptSparse);
        VERIFY_NONE(
            mismatch(*openSource(path, {.acceptPartial = true}), {2, 2, 4, exampleRows, exampleColumns}));
        VERIFY_NONE(mismatch(*openSource(path, {.sparse = true}), exampleExtent, [](Place place) {
            return place.t == 1 && place.c == 2 ? 5 : patternAt(place);
        }));
    }

    void doesNotTakeAVanishedStoreForEmptyChunks() {
        const Scratch scratch;
        const auto source = openSource(writeZarr2(scratch.path()));
        fs::remove_all(scratch / "plate.ome.zarr");
        QVERIFY_THROWS_EXCEPTION(InputError, voxelsAsFloats(*source->volume(0, 0)));
    }

    void namesWhatIsDamagedOrUnsupported() {
        const Scratch scratch;
        const fs::path sharded = writeZarr3(scratch.path());
        fs::resize_file(sharded / "full/c/0/1/0/0/1", 300);
        VERIFY_NONE(lacks(errorOf(sharded), "damaged, in c/0/1/0/0/1"));
        VERIFY_NONE(lacks(errorOf(sharded, {.sparse = true}), "20 of 24 planes are readable"));
        const fs::path path = writeZarr2(scratch.path());
        writeFile(path / "0/full/0.0.1.0.0", "");
        VERIFY_NONE(lacks(errorOf(path), "damaged, in 0.0.1.0.0"));
        replaceInFile(path / "0/full/.zarray", "4, 6, 9", "60000, 60000, 60000");
        VERIFY_NONE(lacks(errorOf(path), "past the limits"));
        replaceInFile(path / "0/full/.zarray", "zlib", "bz2");
        VERIFY_NONE(lacks(errorOf(path), "codec \"bz2\""));
    }
};

QTEST_APPLESS_MAIN(ZarrTest)
#include "zarr_test.moc"
