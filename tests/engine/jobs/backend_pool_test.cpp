#include "engine/jobs/backend_pool.h"
#include "engine/jobs/system_memory.h"
#include "tests/support/fake_cards.h"
#include "tests/support/job_support.h"

#include <QTest>

using namespace apr;
using namespace apr::test;

namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30;
constexpr Demand small{BackendChoice::Auto, 4 << 20, 1, 8 << 20};
constexpr Demand huge{BackendChoice::Auto, 40 * gibibyte, 1, 100 << 20};

std::vector<Lease> leaseAll(BackendPool& pool, const Demand& demand) {
    std::vector<Lease> leases;
    while (std::optional<Lease> lease = pool.tryLease(demand, 100)) {
        leases.push_back(std::move(*lease));
    }
    return leases;
}

} // namespace

class BackendPoolTest : public QObject {
    Q_OBJECT

private slots:
    void smallStacksDivideTheThreads() {
        BackendPool pool({{}, 16, 64 * gibibyte});
        std::optional<Lease> alone = pool.tryLease(small, 1);
        QCOMPARE(alone.value().threads, 16);
        pool.giveBack(std::move(*alone));
        const std::vector<Lease> leases = leaseAll(pool, small);
        QCOMPARE(leases.size(), 16U);
        QCOMPARE(leases.back().threads, 1);
    }

    void aLargeStackWaitsForTheCardAndASmallOneNever() {
        FakeCards cards;
        BackendPool pool({{}, 2, 64 * gibibyte});
        QVERIFY(!pool.tryLease(huge, 1));
        QVERIFY(pool.takeGpuRequest());
        QCOMPARE(pool.tryLease(small, 1).value().card, Lease::cpu);
        pool.addGpus(startGpus(cards.gpus(), {}));
        QCOMPARE(pool.tryLease(huge, 1).value().card, 0);
    }

    void aLongBatchStartsTheCardMeanwhile() {
        BackendPool pool({{}, 2, 64 * gibibyte});
        QCOMPARE(pool.tryLease(small, 10000).value().card, Lease::cpu);
        QVERIFY(pool.takeGpuRequest());
    }

    void jobsShareTheMemoryLimit() {
        for (const auto& [gibibytes, jobs] : {std::pair{1U, 1U}, std::pair{5U, 2U}, std::pair{30U, 3U}}) {
            FakeCards cards;
            const std::size_t baseline = residentBytes();
            BackendPool pool({{}, 4, baseline + gibibytes * gibibyte});
            pool.addGpus(startGpus(cards.gpus(), {}));
            const std::vector<Lease> leases = leaseAll(pool, huge);
            QCOMPARE(leases.size(), jobs);
            QCOMPARE_LE(jobs * leases.front().workplace.memoryBytes, gibibytes * gibibyte);
        }
    }

    void freeMemoryRespectsControlGroups() {
        const JobFolder root;
        const auto write = [&](const std::filesystem::path& name, const QByteArray& text) {
            std::filesystem::create_directories((root / name).parent_path());
            writeBytes(root / name, text);
        };
        QVERIFY(!availableBytes(root.path()));
        write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   1000 kB\n");
        QCOMPARE(availableBytes(root.path()).value(), 1024000U);

        write("proc/self/cgroup", "4:memory:/old\n0::/slurm/job\n");
        write("sys/fs/cgroup/slurm/job/memory.max", "max\n");
        write("sys/fs/cgroup/slurm/memory.max", "5000\n");
        write("sys/fs/cgroup/slurm/memory.current", "4000\n");
        write("sys/fs/cgroup/slurm/memory.stat", "anon 1000\ninactive_file 2000\nactive_file 1000\n");
        QCOMPARE(availableBytes(root.path()).value(), 4000U);

        write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "3000\n");
        write("sys/fs/cgroup/memory/old/memory.usage_in_bytes", "500\n");
        QCOMPARE(availableBytes(root.path()).value(), 2500U);
    }
};

QTEST_GUILESS_MAIN(BackendPoolTest)
#include "backend_pool_test.moc"
