#pragma once

#include "engine/tuning/preview/projection.h"
#include "engine/tuning/preview/slice.h"
#include "engine/tuning/preview/smoothed_view.h"
#include "engine/tuning/preview/stack_view.h"
#include "engine/tuning/preview/trade_offs.h"
#include "engine/tuning/thresholds/threshold_finder.h"

namespace apr {

/// What a Preview knows, and how the layers follow from it.
struct PreviewState {
    /// All that is kept for one time point on one backend.
    struct Work {
        Work(Backend& backend, std::vector<std::shared_ptr<const Volume>> channels, std::size_t memoryBytes)
            : input(backend, std::move(channels), memoryBytes), sample(input), view(sample) {}

        StackInput input;
        StackSample sample;
        StackView view;
        SmoothedView smoothed;
        TradeOffCurve curve;
    };

    PreviewState(ImageSeries chosen, std::size_t budgetBytes);

    [[nodiscard]] const Volume& volume(int channel) const {
        return *series.channels.at(channel).timePoints[time];
    }

    /// Runs `task` with `work` in place. Any failure but a stop leaves that in doubt, so it is dropped.
    template <class Task>
    auto withWork(const Task& task) {
        beginWork();
        try {
            return task();
        } catch (const Cancelled&) {
            throw;
        } catch (...) {
            work.reset();
            throw;
        }
    }

    /// Drops them, with all that follows from them and is not kept by its recipe.
    void forgetThresholds();

    /// These run within withWork().
    const SeriesThresholds& thresholds(const RunControl& control);
    /// A few small crops, for figures that would otherwise take long. Empty if the stack is soon counted.
    [[nodiscard]] std::optional<StackSample> quickSample(SampleSize size) const;
    /// Also pins the recipe's particles, as they are the ones on screen.
    Recipe recipe(const RunControl& control);
    [[nodiscard]] LatticeValues layer(Layer which, int channel, const Lattice& points,
                                      const RunControl& control, int parts = allParts);
    [[nodiscard]] LatticeValues reconstruction(int channel, const Lattice& points, bool peaks,
                                               const RunControl& control, int parts = allParts);

    /// Of a cut that is deeper than one plane.
    [[nodiscard]] LatticeValues projection(Layer which, int channel, const Cut& cut,
                                           const RunControl& control, int parts);

    ImageSeries series;
    std::size_t memoryBytes;
    std::unique_ptr<Backend> backend;
    Settings settings;
    int time = 0;
    Range convertedTimes;
    ThresholdFinder finder;
    /// For the series of `convertedTimes` alone.
    ThresholdFinder convertedFinder;
    std::unique_ptr<Work> work;
    std::optional<SeriesThresholds> found;
    /// The last of each layer, channel and orientation.
    std::map<std::tuple<Layer, int, Orientation>, Projection> projections;

private:
    void beginWork();
    [[nodiscard]] bool thresholdsTakeAPass() const {
        return settings.preset == Preset::Bright || settings.targetRatio;
    }
    [[nodiscard]] LatticeValues field(Quantity quantity, int channel, const Lattice& points,
                                      const RunControl& control, int parts);
    [[nodiscard]] LatticeValues suppression(int channel, const Lattice& points, const RunControl& control,
                                            int parts);
};

/// For Gradient and Scale their own; for any other layer, the intensity.
[[nodiscard]] Quantity fieldOf(Layer layer);

} // namespace apr
