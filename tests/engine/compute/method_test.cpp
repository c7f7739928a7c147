#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/conversion.h"
#include "tests/engine/compute/conversion_cases.h"
#include "tests/engine/compute/oracle.h"
#include "tests/engine/compute/tested_backend.h"
#include "tests/support/test_volumes.h"

#include <cmath>

using namespace apr;
using namespace apr::test;

namespace {

struct Fields {
    std::vector<float> gradient;
    std::vector<float> intensity;
    std::vector<float> scale;

    bool operator==(const Fields&) const = default;
};

Fields computeFields(Backend& backend, const std::shared_ptr<const Volume>& volume,
                     const FieldParameters& parameters) {
    Fields all;
    scanFields(backend, volume, parameters, Conversion::unlimitedMemory, {},
               [&](const FieldStage& fields, const Box& cells) {
                   const auto append = [&](std::vector<float>& values, const Grid& grid) {
                       values.resize(values.size() + cells.shape().count());
                       grid.download(cells, &values.end()[-cells.shape().count()]);
                   };
                   append(all.gradient, fields.gradient());
                   append(all.intensity, fields.intensity());
                   append(all.scale, fields.scale());
               });
    return all;
}

std::vector<float> smoothedVoxels(const Volume& volume, float smoothing) {
    const Shape shape = volume.shape();
    std::vector<float> voxels = voxelsAsFloats(volume);
    std::vector<float> smoothed(voxels.size());
    voxels.resize(voxels.size() + 64);
    const GridView<float> view{voxels.data(), 0, shape.z, 0, shape.x, std::int64_t{shape.y} * shape.x};
    cpu::smoothVoxels(view, shape, smoothing, Box::whole(shape), smoothed.data(), {});
    return smoothed;
}

double largestDifference(const std::vector<float>& values, const Dense& expected) {
    double largest = 0;
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
        const double difference = std::abs(values.at(i) - expected.values[i]);
        largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
    }
    return largest;
}

} // namespace

class MethodTest : public OnEachBackend {
    Q_OBJECT

    void compareWithOracle(const Conversion& conversion) {
        QCOMPARE(differenceFromOracle(conversion, convert(backend(), conversion).particles), "");
    }

private slots:
    void fieldsMatchTheOracle() {
        int window = 0;
        for (const float smoothing : {0.0F, 1e-6F, 1.0F / 144, 0.1F, 3.0F, 100.0F}) {
            const auto volume = makeBlobs({37, 35, 70}, VoxelType::UInt16, 5);
            const FieldParameters parameters{smoothing, ++window, {2, 1, 0.5}};
            const Fields fields = computeFields(backend(), volume, parameters);
            const OracleFields expected = oracleFields(*volume, parameters);
            QCOMPARE_LT(largestDifference(smoothedVoxels(*volume, smoothing), expected.smoothed), 0.01);
            QCOMPARE_LT(largestDifference(fields.gradient, expected.gradient), 0.01);
            QCOMPARE_LT(largestDifference(fields.intensity, expected.intensity), 0.01);
            QCOMPARE_LT(largestDifference(fields.scale, expected.scale), 0.05);
        }
    }

    void randomCasesMatchTheOracle() {
        for (unsigned seed = 0; seed < 36; ++seed) {
            const Conversion conversion = randomConversion(seed);
            const std::string difference =
                differenceFromOracle(conversion, convert(backend(), conversion).particles);
            QVERIFY2(difference.empty(),
                     qPrintable(QString("seed %1: %2").arg(seed).arg(difference.c_str())));
        }
    }

    void everyTinyShapeConverts() {
        for (const int z : {1, 2, 3, 4, 5, 9}) {
            for (const int y : {1, 2, 3, 5, 33}) {
                for (const int x : {1, 2, 3, 4, 5, 32}) {
                    compareWithOracle(
                        blobConversion({z, y, x}, static_cast<VoxelType>((z + y + x) % 3), z * y + x));
                }
            }
        }
    }

    void theLongestAxisConverts() {
        for (const Shape shape :
             {Shape{maxAxisLength, 1, 2}, Shape{1, maxAxisLength, 1}, Shape{2, 1, maxAxisLength}}) {
            compareWithOracle(blobConversion(shape, VoxelType::UInt16, 1));
        }
    }

    void scaleCutoffAndConstantScaleChangeTheResult() {
        Conversion conversion = blobConversion({40, 50, 60}, VoxelType::UInt16, 3);
        conversion.channels[0].thresholds = {.gradient = 0, .scaleFloor = 30};
        const auto plainCount = convert(backend(), conversion).particles.particles->size();
        conversion.channels[0].thresholds.scaleCutoff = 20;
        compareWithOracle(conversion);
        QCOMPARE_LT(convert(backend(), conversion).particles.particles->size(), plainCount);
        conversion.channels[0].thresholds = {.gradient = 0, .scaleFloor = 1};
        conversion.method.fields.constantScale = true;
        compareWithOracle(conversion);
    }

    void constantsStayExact() {
        for (const double value : {0.0, 65535.0, 0.1, -3e38}) {
            const VoxelType type =
                value == std::floor(value) && value >= 0 ? VoxelType::UInt16 : VoxelType::Float32;
            Conversion conversion;
            conversion.channels.push_back(
                {makeVolume({40, 40, 40}, type, [&](int, int, int) { return value; }),
                 {.scaleFloor = 1e-20F}});
            const ParticleSet set = convert(backend(), conversion).particles;
            QCOMPARE(set.particles->size(), Levels(set.shape).grid(2).count());
            QCOMPARE(differenceFromOracle(conversion, set), "");
        }
    }

    void zeroBesideSaturationLeavesNoSeams() {
        Conversion conversion;
        const auto halves = [](int, int y, int x) { return x + y < 100 ? 0 : 65535; };
        conversion.channels.push_back(
            {makeVolume({9, 130, 200}, VoxelType::UInt16, halves), {.gradient = 0.087F, .scaleFloor = 5.8F}});
        compareWithOracle(conversion);
    }

    void nonFiniteVoxelsCountAsZeroAndAreLeftOutOfMeans() {
        const Dense blobs(*makeBlobs({33, 40, 70}, VoxelType::Float32, 8));
        Conversion conversion = blobConversion(blobs.shape, VoxelType::Float32, 8);
        conversion.channels[0].volume = makeVolume(blobs.shape, VoxelType::Float32, [&](int z, int y, int x) {
            return x < 37                            ? std::nan("")
                   : (z * 31 + y * 7 + x) % 997 == 0 ? -HUGE_VAL
                                                     : blobs.at(z, y, x) - 150;
        });
        compareWithOracle(conversion);
    }

    void floatsOfAnyMagnitudeGiveTheSameStructure() {
        const Conversion plain = blobConversion({35, 40, 45}, VoxelType::Float32, 2);
        const ParticleSet expected = convert(backend(), plain).particles;
        const Dense voxels(*plain.channels[0].volume);
        for (const float factor : {0x1p-90F, 0x1p100F}) {
            Conversion scaled = plain;
            scaled.channels[0].volume =
                makeVolume(voxels.shape, VoxelType::Float32,
                           [&](int z, int y, int x) { return voxels.at(z, y, x) * factor; });
            scaled.channels[0].thresholds.gradient *= factor;
            scaled.channels[0].thresholds.scaleFloor *= factor;
            const ParticleSet set = convert(backend(), scaled).particles;
            QCOMPARE(ListedCells(*set.particles, set).columns,
                     ListedCells(*expected.particles, expected).columns);
        }
    }

    void aLineGivesTheSameFieldsAlongEveryAxis() {
        constexpr int length = 333;
        const auto line = makeBlobs({1, 1, length}, VoxelType::UInt16, 4);
        const Fields expected = computeFields(backend(), line, {});
        for (const Shape shape : {Shape{1, length, 1}, Shape{length, 1, 1}}) {
            const auto turned = std::make_shared<MemoryVolume>(shape, VoxelType::UInt16, line->memory());
            QVERIFY(computeFields(backend(), turned, {}) == expected);
            QCOMPARE(smoothedVoxels(*turned, 3), smoothedVoxels(*line, 3));
        }
    }
};

QTEST_GUILESS_MAIN(MethodTest)
#include "method_test.moc"
