#include "tests/support/test_apr_files.h"

#include "engine/base/volume.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/conversion.h"
#include "engine/formats/apr/apr_writer.h"
#include "tests/support/test_volumes.h"

#include <numeric>

namespace apr::test {
namespace {

Thresholds thresholdsFor(VoxelType type) {
    const float noise = type == VoxelType::UInt8 ? 0.5F : 2.0F;
    return {Thresholds::noIntensityThreshold, noise, 40 * noise, 0.0F};
}

} // namespace

BlobSource::BlobSource(Shape shape, VoxelType type, int channelCount, int timePoints, unsigned seed) {
    facts.path = "blobs.tif";
    facts.name = "blobs";
    facts.shape = shape;
    facts.type = type;
    facts.sourceType = voxelTypeName(type);
    facts.timePoints = timePoints;
    facts.voxelSizeUm = {2.0, 0.5, 0.25};
    facts.timeIntervalSeconds = 1.5;
    facts.stagePositionUm = {-3.0, 20.0, 100.5};
    facts.metadata = {{"description", std::string("<laser power=\"5 µW\"/>\n\xff\0end", 28)}};
    facts.channels.clear();
    for (int channel = 0; channel < channelCount; ++channel) {
        facts.channels.push_back({"dye <" + std::to_string(channel) + "> & µ", 0xFF8000 + channel});
    }
    for (int index = 0; index < channelCount * timePoints; ++index) {
        volumes.push_back(makeBlobs(shape, type, seed + index));
    }
}

std::shared_ptr<const Volume> BlobSource::volume(int channel, int time) const {
    return volumes.at(time * facts.channelCount() + channel);
}

ParticleSet particlesOf(const std::vector<std::shared_ptr<const Volume>>& channels, bool withTree) {
    Conversion conversion;
    for (const auto& volume : channels) {
        conversion.channels.push_back({volume, thresholdsFor(volume->type())});
    }
    conversion.withTree = withTree;
    return convert(*makeCpuBackend(), conversion).particles;
}

AprRecord recordOf(const ImageSource& source) {
    AprRecord record;
    record.source = source.description();
    record.channels.clear();
    for (int channel = 0; channel < record.source.channelCount(); ++channel) {
        record.channels.push_back({channel, thresholdsFor(record.source.type), true, 2.0, 100.0});
    }
    return record;
}

void writeApr(const std::filesystem::path& file, const ImageSource& source, const AprRecord& record,
              std::vector<int> times, bool withTree) {
    if (times.empty()) {
        times.resize(record.source.timePoints);
        std::iota(times.begin(), times.end(), 0);
    }
    SafeOutput output(file, true);
    AprWriter writer(output, record);
    for (const int time : times) {
        std::vector<std::shared_ptr<const Volume>> channels;
        for (const ChannelRecord& channel : record.channels) {
            channels.push_back(cropVolume(source.volume(channel.sourceChannel, time),
                                          record.region.value_or(Box::whole(record.source.shape))));
        }
        writer.addTimePoint(particlesOf(channels, withTree), time);
    }
    writer.finish();
    output.commit();
}

void writeApr(const std::filesystem::path& file, const ImageSource& source) {
    writeApr(file, source, recordOf(source));
}

std::string failureOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        return error.what();
    }
    return {};
}

} // namespace apr::test
