#include "engine/formats/specimen/photon_pattern.h"

#include "engine/formats/specimen/emitters.h"

#include <tbb/parallel_for.h>

#include <array>
#include <cmath>
#include <numbers>

namespace apr {
namespace {

constexpr double axialBlur = 1.6;
constexpr double lateralBlur = 1.1;

template <int Reach>
std::array<float, 2 * Reach + 1> gaussian(double deviation) {
    std::array<float, 2 * Reach + 1> weights{};
    for (int offset = -Reach; offset <= Reach; ++offset) {
        weights[offset + Reach] =
            static_cast<float>(std::exp(-0.5 * offset * offset / (deviation * deviation)) /
                               (deviation * std::sqrt(2 * std::numbers::pi)));
    }
    return weights;
}

void blurPlane(const Emitters& emitters, const PhotonPattern& pattern, int z) {
    constexpr int axialReach = 6;
    constexpr int lateralReach = 4;
    const auto axial = gaussian<axialReach>(axialBlur);
    const auto lateral = gaussian<lateralReach>(lateralBlur);
    const Shape shape = pattern.shape;
    std::vector<float> projected(std::size_t{1} * shape.y * shape.x);
    for (int offset = -axialReach; offset <= axialReach; ++offset) {
        for (const auto& [place, photons] : emitters.plane(z + offset)) {
            projected[place.first * shape.x + place.second] += photons * axial[offset + axialReach];
        }
    }
    std::fill_n(pattern.row(z, 0), projected.size(), 0.0F);
    for (int index = 0; index < std::ssize(projected); ++index) {
        if (projected[index] == 0) {
            continue;
        }
        std::array<int, lateral.size()> columns{};
        for (int dx = 0; dx < std::ssize(lateral); ++dx) {
            columns[dx] = wrap(index % shape.x + dx - lateralReach, shape.x);
        }
        for (int dy = 0; dy < std::ssize(lateral); ++dy) {
            float* row = pattern.row(z, wrap(index / shape.x + dy - lateralReach, shape.y));
            for (int dx = 0; dx < std::ssize(lateral); ++dx) {
                row[columns[dx]] += projected[index] * lateral[dy] * lateral[dx];
            }
        }
    }
}

} // namespace

PhotonPattern::PhotonPattern(const SpecimenOptions& options) {
    const Emitters emitters = placeEmitters(options);
    shape = emitters.shape();
    photons = HostBuffer(shape.count() * sizeof(float));
    tbb::parallel_for(0, shape.z, [&](int z) { blurPlane(emitters, *this, z); });
}

} // namespace apr
