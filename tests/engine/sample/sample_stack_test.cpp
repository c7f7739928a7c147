#include "engine/core/errors.h"
#include "engine/cpu/cpu_backend.h"
#include "engine/pipeline/conversion.h"
#include "engine/readers/image_source.h"
#include "engine/sample/sample_stack.h"
#include "engine/statistics/float_voxels.h"
#include "tests/support/test_volumes.h"

#include <QTemporaryDir>
#include <QTest>

using namespace apr;

class SampleStackTest : public QObject {
    Q_OBJECT

private slots:
    void voxelsDependOnTheOptionsAlone() {
        const SampleOptions options{{9, 40, 300}};
        const std::vector<float> all = test::voxelsAsFloats(*makeSampleStack(options));
        const std::vector<float> row =
            readAsFloats(*makeSampleStack(options), {{7, 8}, {13, 14}, {250, 290}});
        QVERIFY(std::equal(row.begin(), row.end(), all.begin() + (7 * 40 + 13) * 300 + 250));
        QVERIFY(all != test::voxelsAsFloats(*makeSampleStack({.shape = options.shape, .seed = 2})));
    }

    void hasThePromisedDensities() {
        for (const auto& [density, promised] : {std::pair{SampleDensity::Sparse, 150},
                                                {SampleDensity::Medium, 24},
                                                {SampleDensity::Dense, 5}}) {
            Conversion conversion;
            conversion.channels = {
                {makeSampleStack({{128, 256, 256}, density}), {.gradient = 3, .scaleFloor = 100}}};
            const double ratio =
                128.0 * 256 * 256 / convert(*makeCpuBackend(), conversion).particles.particles->size();
            qInfo("%.1f voxels per particle", ratio);
            QVERIFY(std::abs(ratio / promised - 1) < 0.2);
        }
    }

    void theFileHoldsTheStackAndItsVoxelSize() {
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("sample.tif").toStdString();
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            const SampleOptions options{.shape = {5, 33, 47}, .type = type};
            writeSampleStack(file, options);
            const auto source = openSource(file);
            QCOMPARE(source->description().voxelSizeUm[0], sampleVoxelSizeUm[0]);
            QCOMPARE(test::voxelsAsFloats(*source->volume(0, 0)),
                     test::voxelsAsFloats(*makeSampleStack(options)));
        }
        QVERIFY_THROWS_EXCEPTION(SettingsError, writeSampleStack(file, {{0, 1, 1}}));
    }
};

QTEST_GUILESS_MAIN(SampleStackTest)
#include "sample_stack_test.moc"
