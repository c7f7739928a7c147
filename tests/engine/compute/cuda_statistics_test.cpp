#include "engine/cuda/cuda_gpus.h"
#include "engine/cuda/statistics/cuda_statistics_plan.h"
#include "tests/engine/compute/random_views.h"

#include <QTest>

using namespace apr;

namespace {

/// Runs the plan twice, since it must not remember the first run.
bool cardAgrees(const StatisticsTask& task, const MemoryVolume& storage, std::size_t firstByte) {
    const std::size_t bytes = storage.shape().count() * bytesPerVoxel(storage.type());
    const cuda::Stream stream = cuda::makeStream();
    const cuda::DeviceBuffer values(bytes);
    const cuda::PinnedBuffer results(task.itemCount() * sizeof(Moments));
    cuda::check(cudaMemcpyAsync(values.data(), storage.memory(), bytes, cudaMemcpyHostToDevice, stream.get()),
                "uploading");
    auto* moments = reinterpret_cast<Moments*>(results.data());
    cuda::CudaStatisticsPlan plan(task);
    plan.run(values.data() + firstByte, moments, stream.get());
    plan.run(values.data() + firstByte, moments, stream.get());
    cuda::check(cudaStreamSynchronize(stream.get()), "running the statistics");
    StatisticsPlan onHost(task);
    return std::ranges::equal(onHost.run(storage.memory() + firstByte), std::span(moments, task.itemCount()));
}

} // namespace

class CudaStatisticsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (cudaGpus().count() == 0) {
            QSKIP("no CUDA card");
        }
    }

    void givesTheBitsOfTheCpuOnAnyView() {
        for (unsigned seed = 0; seed < 300; ++seed) {
            const test::RandomView view(seed);
            QVERIFY2(cardAgrees(view.task, *view.storage, view.firstByte()), QByteArray::number(seed));
        }
    }

    void givesTheBitsOfTheCpuOnABillionValues() {
        for (const VoxelType type : {VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32}) {
            std::mt19937 random(1);
            std::normal_distribution noise(type == VoxelType::UInt8    ? 200
                                           : type == VoxelType::UInt16 ? 65000
                                                                       : 1e7,
                                           9.0);
            const auto plane =
                test::makeVolume({1, 1000, 1000}, type, [&](int, int, int) { return noise(random); });
            // Enough chunks for three launches of the merge.
            const StridedLayout repeated{type, {1100, 1000, 1000}, 0, 1000, 1};
            QVERIFY(cardAgrees({repeated, Batching::Whole, {3, 2}}, *plane, 0));
        }
    }
};

QTEST_GUILESS_MAIN(CudaStatisticsTest)
#include "cuda_statistics_test.moc"
