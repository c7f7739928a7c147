#include "engine/base/platform/system_memory.h"
#include "engine/jobs/machine.h"
#include "tests/support/fake_cards.h"
#include "tests/support/job_support.h"

#include <QTest>

using namespace apr;
using namespace apr::test;

namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30;
Demand demandFor(std::uint64_t voxels, std::size_t leastBytes) {
    Demand demand;
    demand.voxelsPerTimePoint = voxels;
    demand.memory.leastWork = demand.memory.fastestPass = leastBytes;
    demand.memory.mostParticles = 4 * voxels;
    return demand;
}

const Demand small = demandFor(4 << 20, 8 << 20);
const Demand huge = demandFor(40 * gibibyte, 100 << 20);

std::vector<Lease> leaseAll(Machine& machine, const Demand& demand) {
    std::vector<Lease> leases;
    while (std::optional<Lease> lease = machine.tryLease(demand, 100)) {
        leases.push_back(std::move(*lease));
    }
    return leases;
}

} // namespace

class MachineTest : public QObject {
    Q_OBJECT

private slots:
    void smallStacksDivideTheThreads() {
        Machine machine({}, {{}, 16, 64 * gibibyte});
        std::optional<Lease> alone = machine.tryLease(small, 1);
        QCOMPARE(alone.value().threads, 16);
        machine.giveBack(std::move(*alone));
        const std::vector<Lease> leases = leaseAll(machine, small);
        QCOMPARE(leases.size(), 16U);
        QCOMPARE(leases.back().threads, 1);
    }

    void aLargeStackWaitsForTheCardAndASmallOneNever() {
        FakeCards cards;
        Machine machine(cards.gpus(), {{}, 2, 64 * gibibyte});
        QVERIFY(!machine.tryLease(huge, 1));
        QVERIFY(machine.takeCardRequest());
        QCOMPARE(machine.tryLease(small, 1).value().card, Lease::cpu);
        machine.addCards(machine.startCards());
        QCOMPARE(machine.tryLease(huge, 1).value().card, 0);
    }

    void aLongBatchStartsTheCardMeanwhile() {
        FakeCards cards;
        Machine machine(cards.gpus(), {{}, 2, 64 * gibibyte});
        QCOMPARE(machine.tryLease(small, 10000).value().card, Lease::cpu);
        QVERIFY(machine.takeCardRequest());
    }

    void jobsShareTheMemoryLimit() {
        for (const auto& [gibibytes, jobs] : {std::pair{1U, 1U}, std::pair{5U, 2U}, std::pair{30U, 3U}}) {
            FakeCards cards;
            const std::size_t baseline = residentBytes();
            Machine machine(cards.gpus(), {{}, 4, baseline + gibibytes * gibibyte});
            machine.addCards(machine.startCards());
            const std::vector<Lease> leases = leaseAll(machine, huge);
            QCOMPARE(leases.size(), jobs);
            QCOMPARE_LE(jobs * leases.front().workBytes, gibibytes * gibibyte);
        }
    }

    void fewerStacksGetMoreThreadsWhereMemoryIsShort() {
        Machine machine({}, {{}, 16, residentBytes() + 9 * gibibyte / 2});
        const std::vector<Lease> leases = leaseAll(machine, demandFor(4 << 20, gibibyte));
        QCOMPARE(leases.size(), 4U);
        QCOMPARE(leases.back().threads, 4);
    }

    void previewsAndJobsShareOneLimit() {
        Machine machine({}, {{}, 2, residentBytes() + 8 * gibibyte});
        Demand onCpu = huge;
        onCpu.choice = BackendChoice::Cpu;
        Reservation preview = machine.ledger().reserveForPreview(gibibyte);
        QCOMPARE(*preview, gibibyte);
        Lease beside = machine.tryLease(onCpu, 1).value();
        QVERIFY(*beside.memory > 6 * gibibyte && *beside.memory < 7.1 * gibibyte);
        QCOMPARE_LT(*machine.ledger().reserveForPreview(gibibyte), gibibyte / 4);
        machine.giveBack(std::move(beside));
        preview.reset();
        QCOMPARE_LT(*machine.ledger().reserveForPreview(100 * gibibyte), 4.1 * gibibyte);
        QCOMPARE_GT(*machine.tryLease(onCpu, 1).value().memory, 7.9 * gibibyte);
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

QTEST_GUILESS_MAIN(MachineTest)
#include "machine_test.moc"
