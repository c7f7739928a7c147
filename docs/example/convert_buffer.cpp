#include "engine/compute/cpu/cpu_backend.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/tuning/thresholds/thresholds.h"

int main() {
    using namespace apr;
    const Shape shape{64, 128, 128};
    std::vector<std::uint16_t> voxels(shape.count(), 100);
    voxels[(32 * shape.y + 64) * shape.x + 64] = 5000;
    const auto series = seriesOf({std::make_shared<MemoryVolume>(shape, VoxelType::UInt16, voxels.data())});
    const auto backend = makeCpuBackend();
    const auto found = findThresholds(*backend, Settings(), series);
    AprRecord record;
    record.channels[0].thresholds = found.channels[0].thresholds;
    SafeOutput output("buffer.apr", /*overwrite=*/true);
    AprWriter writer(output, record);
    writer.addTimePoint(convert(*backend, conversionFor(Settings(), series, found, 0)).particles, 0);
    writer.finish();
    output.commit();
}
