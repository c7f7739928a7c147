#include "engine/tuning/preview/cost.h"

#include "engine/formats/apr/apr_writer.h"
#include "engine/tuning/cache/crop_cells.h"
#include "engine/tuning/preview/lattice_reading.h"

namespace apr {
namespace {

constexpr double comparedVoxels = 1 << 20;

ParticleSet particlesOf(StackInput& input, const std::vector<CachedCrop*>& crops, const Recipe& recipe,
                        bool withTree, const RunControl& control) {
    const auto cells = [&](CellKind kind) {
        return std::make_shared<CropCells>(input, crops, recipe, kind, control);
    };
    return {input.shape(), recipe.valueType(input.type()), input.channelCount(), cells(CellKind::Particle),
            withTree ? cells(CellKind::Tree) : nullptr};
}

/// In counts, and in units of the local noise.
std::pair<double, double> rmsErrors(StackSample& sample, const Recipe& recipe, int channel,
                                    const NoiseEstimate& noise, const RunControl& control) {
    const auto stackVoxels = static_cast<double>(sample.input().shape().count());
    double squares = 0;
    double squaresInNoise = 0;
    double voxels = 0;
    sample.forEach(control, [&](CachedCrop& crop, double weight, const RunControl& part) {
        const auto regionVoxels = static_cast<double>(crop.geometry().region.shape().count());
        const double share =
            sample.whole() != nullptr ? 1 : std::max(0.01, weight * regionVoxels / stackVoxels);
        const Lattice points = scatteredLattice(crop.geometry().region, comparedVoxels * share);
        const std::vector<float> originals = crop.valuesAt({Quantity::Voxel, channel, points}, recipe, part);
        const std::vector<float> values = crop.valuesAt({Quantity::Value, channel, points}, recipe, part);
        const double voxelsPerPoint = weight * regionVoxels / static_cast<double>(values.size());
        for (std::size_t point = 0; point < values.size(); ++point) {
            if (const double error = double{values[point]} - originals[point]; std::isfinite(error)) {
                const double inNoise = error / std::max<double>(noise.curve.at(values[point]), noise.noise);
                squares += voxelsPerPoint * error * error;
                squaresInNoise += voxelsPerPoint * inNoise * inNoise;
                voxels += voxelsPerPoint;
            }
        }
    });
    return voxels > 0 ? std::pair(std::sqrt(squares / voxels), std::sqrt(squaresInNoise / voxels))
                      : std::pair(0.0, 0.0);
}

} // namespace

CostEstimate estimateCost(StackSample& sample, const Recipe& recipe, int channel, const NoiseEstimate& noise,
                          const RunControl& control) {
    const StackInput& input = sample.input();
    const RunControl quiet{control.stop, {}};
    const ParticleSet kept = particlesOf(sample.input(), sample.keptCrops(quiet), recipe, true, quiet);
    auto fileBytes = static_cast<double>(estimateAprBytes(kept, quiet));
    if (sample.whole() == nullptr) {
        const auto fixedBytes =
            static_cast<double>(estimateAprBytes(particlesOf(sample.input(), {}, recipe, true, quiet), {}));
        const double growth =
            sample.particleCount(recipe, quiet) / static_cast<double>(kept.particles->size());
        fileBytes = fixedBytes + growth * (fileBytes - fixedBytes);
    }
    const auto [error, inNoise] = rmsErrors(sample, recipe, channel, noise, quiet);
    return {static_cast<std::uint64_t>(fileBytes),
            input.shape().count() * bytesPerVoxel(input.type()) * input.channelCount(), error, inNoise};
}

} // namespace apr
