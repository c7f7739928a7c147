#include "engine/base/errors.h"
#include "engine/compute/statistics/statistics_plan.h"
#include "engine/compute/statistics/volume_summary.h"
#include "tests/engine/compute/random_views.h"

#include <QTest>
#include <tbb/task_arena.h>

using namespace apr;

namespace {

/// Two passes in long double, rejecting by removal.
Moments plainMoments(std::vector<long double> values, Rejection rejection) {
    std::erase_if(values, [](long double value) { return !std::isfinite(value); });
    for (int round = 0;; ++round) {
        long double sum = 0;
        long double scatter = 0;
        std::ranges::for_each(values, [&](long double value) { sum += value; });
        const long double mean = sum / values.size();
        std::ranges::for_each(values, [&](long double value) { scatter += (value - mean) * (value - mean); });
        const long double reach = rejection.deviations * std::sqrt(scatter / values.size());
        const Moments moments{std::ssize(values), static_cast<double>(sum), static_cast<double>(scatter)};
        const auto outside = [&](long double value) {
            return value < static_cast<float>(mean - reach) || value > static_cast<float>(mean + reach);
        };
        if (round == rejection.rounds || std::erase_if(values, outside) == 0) {
            return moments;
        }
    }
}

bool near(double value, double expected, double tolerance) {
    return std::abs(value - expected) <= tolerance * std::abs(expected);
}

} // namespace

class StatisticsTest : public QObject {
    Q_OBJECT

private slots:
    void agreesWithPlainArithmeticOnAnyView() {
        for (unsigned seed = 0; seed < 60; ++seed) {
            const test::RandomView view(seed);
            const StatisticsTask& task = view.task;
            const std::vector<float> stored = test::voxelsAsFloats(*view.storage);
            StatisticsPlan plan(task);
            const auto results = plan.run(view.storage->memory() + view.firstByte());
            QCOMPARE(std::ssize(results), task.itemCount());
            std::vector<std::vector<long double>> items(task.itemCount());
            const StridedLayout& layout = task.layout;
            for (int z = 0; z < layout.shape.z; ++z) {
                for (int y = 0; y < layout.shape.y; ++y) {
                    for (int x = 0; x < layout.shape.x; ++x) {
                        items[z % items.size()].push_back(stored.at(view.first + z * layout.planeStride +
                                                                    y * layout.rowStride +
                                                                    x * layout.columnStride));
                    }
                }
            }
            for (std::size_t item = 0; item < items.size(); ++item) {
                const Moments expected = plainMoments(items[item], task.rejection);
                QCOMPARE(results[item].count, expected.count);
                QVERIFY(near(results[item].sum, expected.sum, 1e-12));
                QVERIFY(near(results[item].scatter, expected.scatter, 1e-10));
            }
        }
    }

    void theBitsDoNotDependOnThreads() {
        for (unsigned seed = 0; seed < 20; ++seed) {
            const test::RandomView view(seed);
            const std::byte* values = view.storage->memory() + view.firstByte();
            StatisticsPlan many(view.task);
            StatisticsPlan one(view.task);
            QVERIFY(std::ranges::equal(many.run(values),
                                       tbb::task_arena(1).execute([&] { return one.run(values); })));
        }
    }

    void isRightForABillionValuesOnALargeOffset() {
        std::vector<float> floats(1'000'000);
        std::vector<std::uint16_t> integers(floats.size());
        for (std::size_t i = 0; i < floats.size(); ++i) {
            floats[i] = i % 2 == 0 ? 16'000'001.0F : 16'000'003.0F;
            integers[i] = i % 2 == 0 ? 65533 : 65535;
        }
        const auto measure = [](VoxelType type, const void* values) {
            return StatisticsPlan({{type, {1000, 1000, 1000}, 0, 1000, 1}, Batching::Whole, {}})
                .run(values)
                .front();
        };
        QVERIFY(measure(VoxelType::Float32, floats.data()) == (Moments{1'000'000'000, 16'000'002e9, 1e9}));
        QVERIFY(measure(VoxelType::UInt16, integers.data()) == (Moments{1'000'000'000, 65534e9, 1e9}));
    }

    void refusesSenselessTasks() {
        const StridedLayout line = StridedLayout::packed(VoxelType::UInt8, {1, 1, 5});
        QVERIFY_THROWS_EXCEPTION(SettingsError, StatisticsPlan({line, Batching::Whole, {NAN, 1}}));
        QVERIFY_THROWS_EXCEPTION(SettingsError, StatisticsPlan({line, Batching::Whole, {3, -1}}));
        QVERIFY_THROWS_EXCEPTION(
            SettingsError, StatisticsPlan({StridedLayout::packed(VoxelType::UInt8, {0, 1, 5}), {}, {}}));
    }

    void aSummaryIsOfTheFiniteVoxels() {
        const VolumeSummary summary =
            summarize(*test::makeVolume({9, 300, 200}, VoxelType::Float32, [](int z, int, int x) {
                return z == 0 ? NAN : z == 1 ? INFINITY : x % 2 == 0 ? -3.0F : 5.0F;
            }));
        QCOMPARE(summary.finiteCount, 7 * 300 * 200);
        QCOMPARE((std::array{summary.minimum, summary.maximum, summary.mean, summary.deviation}),
                 (std::array{-3.0, 5.0, 1.0, 4.0}));
        const auto empty =
            summarize(*test::makeVolume({1, 2, 2}, VoxelType::Float32, [](int, int, int) { return NAN; }));
        QVERIFY(empty.finiteCount == 0 && std::isnan(empty.minimum) && std::isnan(empty.mean));
    }
};

QTEST_GUILESS_MAIN(StatisticsTest)
#include "statistics_test.moc"
