#pragma once

#include "engine/base/particle_set.h"
#include "engine/base/run_control.h"
#include "engine/formats/apr/apr_facts.h"
#include "engine/formats/apr/quantization.h"
#include "engine/formats/apr/reconstruction.h"

namespace apr {

class StudioAttribute;

/// Judges by the name alone.
[[nodiscard]] bool isAprFile(const std::filesystem::path& path);

/// Stored particles as the image that they stand for. They are read, and checked, as they are asked for. Any
/// thread may use it, and what it returns may outlive it. Everything throws InputError, or SettingsError for
/// an index out of range.
class AprImage : public ImageSource {
public:
    [[nodiscard]] virtual const AprFacts& facts() const = 0;

    /// The constant reconstruction.
    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time) const final;
    /// See reconstruct() for the downsampling. readInParallel() reads any box of it on all threads.
    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time, ReconstructionMode mode,
                                                       int downsampling = 1) const;

    /// A set of one channel, with quantized values decoded. Its indices come from the file: go through
    /// RowReader, which checks them.
    [[nodiscard]] virtual ParticleSet particles(int channel, int time) const = 0;
    /// Only in our own files, since LibAPR's may hold maxima or anything else in place of the means.
    [[nodiscard]] virtual bool treeHasValues(int channel, int time) const = 0;
    /// Indexed by level, from 0 to the finest.
    [[nodiscard]] std::vector<std::uint64_t> particlesPerLevel(int channel, int time) const;
    /// Always so in our own files; LibAPR can give each channel particles of its own.
    [[nodiscard]] virtual bool shareParticles(int channel, int otherChannel) const = 0;
    /// The file that holds this time point.
    [[nodiscard]] virtual std::filesystem::path fileAt(int /*time*/) const { return description().path; }
};

/// One .apr file, ours or LibAPR's. Opening reads attributes only.
class AprFile final : public AprImage {
public:
    static constexpr std::size_t defaultCacheBytes = std::size_t{256} << 20;

    /// Keeps up to `cacheBytes` of decompressed chunks. Under ReadPattern::Once, checkChecksums() does not
    /// read again what has been read.
    explicit AprFile(const std::filesystem::path& path, std::size_t cacheBytes = defaultCacheBytes,
                     ReadPattern pattern = ReadPattern::Browsing);
    ~AprFile() override;

    /// Of the stored channels, time points and region, with the acquisition's metadata.
    [[nodiscard]] const SourceDescription& description() const override;
    [[nodiscard]] const AprFacts& facts() const override;

    [[nodiscard]] ParticleSet particles(int channel, int time) const override;
    [[nodiscard]] bool treeHasValues(int channel, int time) const override;
    [[nodiscard]] std::optional<Quantization> quantization(int channel, int time) const;
    [[nodiscard]] bool shareParticles(int channel, int otherChannel) const override;

    /// None in LibAPR's files.
    [[nodiscard]] const std::optional<StudioAttribute>& studioAttribute() const;

    /// Reads every dataset that has a checksum, on all threads, and throws if one differs.
    void checkChecksums(const RunControl& control = {}) const;

private:
    struct State;
    std::unique_ptr<const State> m_state;
};

} // namespace apr
