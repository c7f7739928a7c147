#include "tests/engine/compute/conversion_cases.h"
#include "tests/engine/compute/tested_backend.h"

#include <QScopeGuard>
#include <hwy/targets.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

using namespace apr;
using namespace apr::test;

class SameBitsTest : public OnEachBackend {
    Q_OBJECT

    /// Compares what `variant` gives with the plain conversion on the CPU, for seeded random cases.
    template <class Variant>
    static void compareOnRandomCases(unsigned firstSeed, unsigned count, const Variant& variant) {
        const auto cpu = makeCpuBackend();
        for (unsigned seed = firstSeed; seed < firstSeed + count; ++seed) {
            const Conversion conversion = randomConversionOfAnyKind(seed);
            const ParticleSet expected = convert(*cpu, conversion).particles;
            QVERIFY2(sameBits(variant(conversion, seed).particles, expected),
                     qPrintable(QString::number(seed)));
        }
    }

private slots:
    void theSmallestPlanChangesNothing() {
        compareOnRandomCases(100, 72, [&](const Conversion& conversion, unsigned seed) {
            return convert(backend(), conversion, smallestPlan(conversion, 2 + static_cast<int>(seed % 5)),
                           {});
        });
    }

    void theMemoryBudgetChangesNothing() {
        compareOnRandomCases(200, 36, [&](Conversion conversion, unsigned seed) {
            if (seed % 2 == 0) {
                conversion.memoryBytes = leastMemoryBytes(backend(), conversion);
            }
            return convert(backend(), conversion);
        });
    }

    void theThreadCountChangesNothing() {
        const tbb::global_control allowMany(tbb::global_control::max_allowed_parallelism, 13);
        compareOnRandomCases(300, 18, [&](const Conversion& conversion, unsigned seed) {
            return tbb::task_arena(seed % 2 == 0 ? 1 : 13).execute([&] {
                return convert(backend(), conversion);
            });
        });
    }

    void theInstructionSetChangesNothing() {
        const std::int64_t supported = hwy::SupportedTargets();
        for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE2}) {
            if ((supported & target) == 0) {
                qInfo("this processor cannot run %s", hwy::TargetName(target));
                continue;
            }
            const auto cpu = makeCpuBackend();
            for (unsigned seed = 400; seed < 409; ++seed) {
                const Conversion conversion = randomConversionOfAnyKind(seed);
                const ParticleSet expected = convert(backend(), conversion).particles;
                hwy::SetSupportedTargetsForTest(target);
                const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
                QVERIFY2(sameBits(convert(*cpu, conversion).particles, expected), hwy::TargetName(target));
            }
        }
    }
};

QTEST_GUILESS_MAIN(SameBitsTest)
#include "same_bits_test.moc"
