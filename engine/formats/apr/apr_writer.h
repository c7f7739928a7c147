#pragma once

#include "engine/base/particle_set.h"
#include "engine/base/safe_output.h"
#include "engine/formats/apr/apr_record.h"

#include <memory>
#include <mutex>

namespace apr {

class CardEncoder;

/// The groups and attributes that the small files of one series have in common. The first writer makes them
/// and the others copy them, so their records may differ only in fingerprint, metadata and noise curves, and
/// their particles must have one shape, and all or none a tree. Writers on any threads may share it.
struct AprSkeleton {
    std::once_flag made;
    std::vector<std::byte> image;
};

/// Writes an .apr file to the temporary name of `output`, which must outlive it:
///
///     SafeOutput output(path, overwrite);
///     AprWriter writer(output, record);
///     writer.addTimePoint(particles, 0, control);
///     writer.finish();
///     output.commit(control);
///
/// Throws OutputError or Cancelled.
class AprWriter {
public:
    AprWriter(SafeOutput& output, AprRecord record,
              std::shared_ptr<AprSkeleton> skeleton = std::make_shared<AprSkeleton>());
    ~AprWriter();

    /// Stores the groups t, t1, t2, … in the order of the calls. `sourceTime` is the source's index for it.
    /// Compresses on the calling thread's oneTBB arena, with about 2 MB of memory per thread, or on the
    /// `card` that holds the particles.
    void addTimePoint(const ParticleSet& particles, int sourceTime, const RunControl& control = {},
                      CardEncoder* card = nullptr);

    /// Closes the file and returns its size in bytes.
    std::uint64_t finish();

private:
    struct State;
    std::unique_ptr<State> m_state;
};

/// The memory that writing such a file and opening it again take, apart from particles and their compression.
[[nodiscard]] std::size_t aprWriterBytes(const SourceDescription& source, std::size_t channels,
                                         std::size_t timePoints);

/// About the size of a file with these particles, without source metadata. Compresses a sample of the chunks.
[[nodiscard]] std::uint64_t estimateAprBytes(const ParticleSet& particles, const RunControl& control = {});

/// What the source's metadata adds to each file.
[[nodiscard]] std::uint64_t storedMetadataBytes(const SourceDescription& source);

} // namespace apr
