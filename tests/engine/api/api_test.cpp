#include "engine/api/apr_studio.h"
#include "tests/support/job_support.h"

#include <QTest>

using namespace apr;
using namespace apr::test;

namespace {

/// Two time points of two channels.
constexpr Shape shape{8, 48, 64};
constexpr Shape allPlanes{4 * shape.z, shape.y, shape.x};

std::vector<std::uint16_t> voxelsOf(const ImageSource& image, int channel, int time, const Box& region) {
    std::vector<std::uint16_t> voxels(region.shape().count());
    readRegion(image, channel, time, region, std::as_writable_bytes(std::span(voxels)));
    return voxels;
}

} // namespace

class ApiTest : public QObject {
    Q_OBJECT

private slots:
    void aBufferGivesTheParticlesOfItsFile() {
        const JobFolder folder;
        Job job = folder.addJob("a", allPlanes);
        const auto voxels = voxelsOf(*openImage(job.input), 0, 0, Box::whole(allPlanes));
        job.source.axes = "T2C2ZYX";
        job.singleFile = job.verify = true;
        job.region = Box{{1, 8}, {0, 40}, {3, Job::toTheEnd}};
        double share = 0;
        const JobOutcome fromFile = convertFile(job, {}, {{}, [&](double done) { share = done; }});
        QCOMPARE(share, 1.0);

        job.output = folder / "buffer.apr";
        job.source = {};
        job.source.voxelSizeUm = {2.0, 0.5, 0.5};
        const JobOutcome fromBuffer = convertBuffer({voxels.data(), VoxelType::UInt16, shape, 2, 2}, job);
        QVERIFY(!fromBuffer.verdict.empty() && fromBuffer.verdict == fromFile.verdict);
        QVERIFY(particlesIn(job.output) == particlesIn(fromFile.outputs.at(0)));
        QVERIFY(openImage(job.output)->description().voxelSizeUm == job.source.voxelSizeUm);
        QVERIFY(verifyApr(job.output, nullptr).passed());
    }

    void readsARegionBack() {
        const JobFolder folder;
        const Job job = folder.addJob("a", shape);
        convertFile(job);
        const auto image = openImage(job.output);
        const auto all = voxelsOf(*image, 0, 0, Box::whole(shape));
        const Box region{{2, 5}, {7, 30}, {11, 60}};
        std::vector<std::uint16_t> wanted;
        for (int z = region.z.begin; z < region.z.end; ++z) {
            for (int y = region.y.begin; y < region.y.end; ++y) {
                std::copy_n(&all[(z * shape.y + y) * shape.x + region.x.begin], region.x.size(),
                            std::back_inserter(wanted));
            }
        }
        QVERIFY(std::ranges::max(wanted) > std::ranges::min(wanted));
        QVERIFY(voxelsOf(*image, 0, 0, region) == wanted);
        QVERIFY_THROWS_EXCEPTION(SettingsError, voxelsOf(*image, 1, 0, region));
        QVERIFY_THROWS_EXCEPTION(SettingsError, voxelsOf(*image, 0, 0, {{0, 9}, region.y, region.x}));
        QVERIFY_THROWS_EXCEPTION(SettingsError, readRegion(*image, 0, 0, region, {}));
    }

    void throwsFailuresAndStops() {
        const JobFolder folder;
        Job job = folder.addJob("a", shape);
        const std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, convertFile(job, {}, {stop.get_token(), {}}));
        job.channels = {1};
        QVERIFY_THROWS_EXCEPTION(SettingsError, convertFile(job));
        job.input = folder / "absent.tif";
        QVERIFY_THROWS_EXCEPTION(Error, convertFile(job));
        QCOMPARE(folder.names(), QStringList{"a.tif"});
    }

    void takesNoOtherBuffersResultForItsOwn() {
        const JobFolder folder;
        Job job = folder.addJob("a", shape);
        auto voxels = voxelsOf(*openImage(job.input), 0, 0, Box::whole(shape));
        const VoxelBuffer buffer{voxels.data(), VoxelType::UInt16, shape};
        job.skipExisting = job.overwrite = job.keepOtherData = true;
        QVERIFY(convertBuffer(buffer, job).particles > 0);
        QCOMPARE(convertBuffer(buffer, job).particles, 0U);

        const auto before = particlesIn(job.output);
        std::ranges::reverse(voxels);
        QVERIFY_THROWS_EXCEPTION(Error, convertBuffer(buffer, job));
        QVERIFY(particlesIn(job.output) == before);
    }

    void refusesWhatABufferCannotDo() {
        const JobFolder folder;
        const std::vector<std::uint16_t> voxels(shape.count());
        const VoxelBuffer buffer{voxels.data(), VoxelType::UInt16, shape};
        std::array<Job, 4> jobs;
        jobs[0].source.series = 1;
        jobs[1].source.axes = "TYX";
        jobs[2].channels = {1};
        jobs[3].times = {1};
        for (Job& job : jobs) {
            job.output = folder / "a.apr";
            QVERIFY_THROWS_EXCEPTION(SettingsError, convertBuffer(buffer, job));
        }
        QVERIFY_THROWS_EXCEPTION(SettingsError,
                                 convertBuffer({voxels.data(), VoxelType::UInt16, {0, 4, 4}}, {}));
        QCOMPARE(folder.names(), QStringList());
    }
};

QTEST_GUILESS_MAIN(ApiTest)
#include "api_test.moc"
