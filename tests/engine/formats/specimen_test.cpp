#include "engine/base/errors.h"
#include "engine/base/volume.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/conversion.h"
#include "engine/formats/readers/image_source.h"
#include "engine/formats/specimen/specimen.h"
#include "tests/support/test_volumes.h"

#include <QTemporaryDir>
#include <QTest>

using namespace apr;

class SpecimenTest : public QObject {
    Q_OBJECT

private slots:
    void voxelsDependOnTheOptionsAlone() {
        const SpecimenOptions options{{9, 40, 300}};
        const std::vector<float> all = test::voxelsAsFloats(*makeSpecimen(options));
        const std::vector<float> row = readAsFloats(*makeSpecimen(options), {{7, 8}, {13, 14}, {250, 290}});
        QVERIFY(std::equal(row.begin(), row.end(), all.begin() + (7 * 40 + 13) * 300 + 250));
        QVERIFY(all != test::voxelsAsFloats(*makeSpecimen({.shape = options.shape, .seed = 2})));
    }

    void hasThePromisedDensities() {
        for (const auto& [density, promised] : {std::pair{SpecimenDensity::Sparse, 150},
                                                {SpecimenDensity::Medium, 24},
                                                {SpecimenDensity::Dense, 5}}) {
            Conversion conversion;
            conversion.channels = {
                {makeSpecimen({{128, 256, 256}, density}), {.gradient = 3, .scaleFloor = 100}}};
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
            const SpecimenOptions options{.shape = {5, 33, 47}, .type = type};
            writeSpecimen(file, options);
            const auto source = openSource(file);
            QCOMPARE(source->description().voxelSizeUm[0], specimenVoxelSizeUm[0]);
            QCOMPARE(test::voxelsAsFloats(*source->volume(0, 0)),
                     test::voxelsAsFloats(*makeSpecimen(options)));
        }
        QVERIFY_THROWS_EXCEPTION(SettingsError, writeSpecimen(file, {{0, 1, 1}}));
    }
};

QTEST_GUILESS_MAIN(SpecimenTest)
#include "specimen_test.moc"
