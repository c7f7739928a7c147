#pragma once

#include "engine/tuning/preview/preview_results.h"
#include "engine/tuning/preview/slice.h"
#include "engine/tuning/thresholds/thresholds.h"

namespace apr {

struct PreviewState;

/// Shows what converting a series would give. It serves one thread at a time.
///
/// Each call computes only what it needs and keeps it until a change makes it stale. A call that is stopped
/// through its RunControl throws Cancelled and keeps its finished crops, so asking again resumes. Calls
/// throw an Error if the source or mask cannot be read or the card fails.
///
/// After a change ask for slice(), then counts(), then again for slices that were provisional, then cost().
/// `channel` and `time` count the series' own channels and time points, and positions are within its region.
class Preview {
public:
    /// Reads nothing, and starts on the CPU. It keeps about `memoryBytes` at most.
    Preview(ImageSeries series, std::size_t memoryBytes);
    ~Preview();

    /// Moves the work to a card that was opened meanwhile, or back to the CPU after a DeviceError.
    void setBackend(std::unique_ptr<Backend> backend);
    [[nodiscard]] const Backend& backend() const;

    /// Cheap. Throws SettingsError, and then keeps the old settings.
    void setSettings(const Settings& settings);
    void setTime(int time);
    /// A target ratio is for the time points that are converted. An empty range stands for all.
    void setConvertedTimes(Range times);

    /// As findThresholds(). It takes milliseconds with `faint`.
    [[nodiscard]] SeriesThresholds thresholds(const RunControl& control = {});

    /// Layer::Original only reads the cut. The others work around the cut until counts() has covered the
    /// stack. To watch a slow one fill in, ask for 1, 2, 3… `parts` until it is no longer unfinished.
    [[nodiscard]] SliceImage slice(Layer layer, int channel, const Cut& cut, const RunControl& control = {},
                                   int parts = allParts);
    [[nodiscard]] Probe probe(int channel, int z, int y, int x, const RunControl& control = {});

    /// Covers the whole stack if it fits in memory, and sampled crops if not; reports progress.
    [[nodiscard]] ParticleCounts counts(const RunControl& control = {});
    [[nodiscard]] CostEstimate cost(int channel, const RunControl& control = {});
    /// It takes about as long for any size of stack, and is empty for one that counts() soon covers.
    [[nodiscard]] std::optional<FirstEstimate> firstEstimate(int channel, const RunControl& control = {});
    /// For each channel, the voxels per particle if no other placed particles; 0 if it places none itself.
    [[nodiscard]] std::vector<double> voxelsPerParticleAlone(const RunControl& control = {});

    /// What verification would report for this time point. It costs nothing where the guard rules losses out.
    [[nodiscard]] LostPlaces lostPlaces(int channel, const RunControl& control = {});
    /// Of this time point, which is what the guard and quantizing go by. Reads only a small sample.
    [[nodiscard]] NoiseEstimate noise(int channel, const RunControl& control = {});

    /// Of Original, which reads only a small sample, or of Gradient, Intensity or Scale.
    [[nodiscard]] Histogram histogram(Layer layer, int channel, const RunControl& control = {});
    [[nodiscard]] std::vector<PlaneNoise> noiseProfile(int channel, const RunControl& control = {});

    /// From the largest file to the smallest. For a stack with a firstEstimate(), the figures come from a
    /// sample.
    [[nodiscard]] std::vector<TradeOff> tradeOffs(int channel, const RunControl& control = {});

    /// Of Original or Reconstruction, with at most `maxVoxels` values and `maxSide` along each axis.
    [[nodiscard]] ReducedVolume reducedVolume(Layer layer, int channel, std::int64_t maxVoxels, int maxSide,
                                              const RunControl& control = {});
    [[nodiscard]] ParticleCloud particleCloud(int channel, std::size_t maxPoints,
                                              const RunControl& control = {});

private:
    std::unique_ptr<PreviewState> m_state;
};

} // namespace apr
