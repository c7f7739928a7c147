#include "engine/api/apr_studio.h"

int main() {
    std::vector<std::uint16_t> voxels(64 * 128 * 128, 100);
    voxels[(32 * 128 + 64) * 128 + 64] = 5000;
    apr::Job job;
    job.output = "buffer.apr";
    job.overwrite = true;
    apr::convertBuffer({voxels.data(), apr::VoxelType::UInt16, {64, 128, 128}}, job);
}
