#pragma once

#include "engine/base/particle_set.h"
#include "engine/formats/apr/apr_record.h"

#include <functional>

namespace apr::test {

/// Blobs in memory, other ones for each channel and time point, with names, calibration and metadata.
class BlobSource final : public ImageSource {
public:
    BlobSource(Shape shape, VoxelType type, int channelCount = 1, int timePoints = 1, unsigned seed = 1);

    [[nodiscard]] const SourceDescription& description() const override { return facts; }
    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time) const override;

    SourceDescription facts;
    /// Channels vary fastest.
    std::vector<std::shared_ptr<const Volume>> volumes;
};

/// Converts on the CPU, with thresholds that suit makeBlobs().
ParticleSet particlesOf(const std::vector<std::shared_ptr<const Volume>>& channels, bool withTree = true);

/// For all channels of `source`.
AprRecord recordOf(const ImageSource& source);

/// Converts what `record` says, at `times` or else at all time points, and replaces `file`.
void writeApr(const std::filesystem::path& file, const ImageSource& source, const AprRecord& record,
              std::vector<int> times = {}, bool withTree = true);
void writeApr(const std::filesystem::path& file, const ImageSource& source);

/// The text of the exception that `work` throws; empty if there is none.
std::string failureOf(const std::function<void()>& work);

} // namespace apr::test
