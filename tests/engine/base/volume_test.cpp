#include "engine/base/volume.h"
#include "tests/support/test_volumes.h"

#include <QTest>

using namespace apr;

namespace {

class ChunkedVolume final : public Volume {
public:
    [[nodiscard]] Shape shape() const override { return {50, 300, 200}; }
    [[nodiscard]] VoxelType type() const override { return VoxelType::UInt16; }
    [[nodiscard]] Shape chunkShape() const override { return {8, 64, 64}; }
    void read(const Box& /*box*/, std::byte* /*out*/, std::size_t /*planeStrideBytes*/) const override {}
};

} // namespace

class VolumeTest : public QObject {
    Q_OBJECT

private slots:
    void readsAnInnerBox() {
        const auto volume = test::makeVolume({4, 5, 6}, VoxelType::UInt16,
                                             [](int z, int y, int x) { return z * 100 + y * 10 + x; });
        std::vector<std::uint16_t> voxels(8);
        readInParallel(*volume, {{1, 3}, {2, 4}, {4, 6}}, reinterpret_cast<std::byte*>(voxels.data()));
        QCOMPARE(voxels, (std::vector<std::uint16_t>{124, 125, 134, 135, 224, 225, 234, 235}));
    }

    void piecesCoverTheBoxWithoutCuttingChunks() {
        const Box box{{3, 45}, {10, 290}, {0, 200}};
        std::int64_t voxels = 0;
        for (const Box& piece : splitForReading(ChunkedVolume(), box, 100'000)) {
            QVERIFY(piece.z.end % 8 == 0 || piece.z.end == box.z.end);
            QVERIFY(piece.y.end % 64 == 0 || piece.y.end == box.y.end);
            voxels += piece.shape().count();
        }
        QCOMPARE(voxels, box.shape().count());
    }

    void levelsFollowTheLongestAxis() {
        QCOMPARE(Levels({1, 1, 1}).finest(), 1);
        QCOMPARE(Levels({3, 256, 7}).finest(), 8);
        QCOMPARE(Levels({257, 1, 1}).finest(), 9);
        QCOMPARE(Levels({3, 256, 7}).grid(6), (Shape{1, 64, 2}));
    }
};

QTEST_GUILESS_MAIN(VolumeTest)
#include "volume_test.moc"
