#include "engine/sample/photon_tile.h"

#include <tbb/parallel_for.h>

#include <array>
#include <cmath>
#include <map>
#include <numbers>

namespace apr {
namespace {

constexpr Shape fullTile{128, 256, 256};
/// By SampleDensity.
constexpr std::array objectsPerFullTile{5, 28, 170};
constexpr double axialBlur = 1.6;
constexpr double lateralBlur = 1.1;

/// Unlike the standard library's distributions, the same everywhere.
class Random {
public:
    explicit Random(std::uint32_t seed) : m_counter(mixBits(seed)) {}

    double uniform(double low, double high) { return low + (high - low) * mixBits(m_counter++) * 0x1p-32; }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform(1, 0)));
        return radius * std::cos(uniform(0, 2 * std::numbers::pi));
    }

private:
    std::uint32_t m_counter;
};

int wrap(int index, int length) {
    return (index % length + length) % length;
}

/// The glowing voxels of a tile before blurring.
class Emitters {
public:
    Emitters(Shape shape, std::uint32_t seed) : m_shape(shape), m_planes(shape.z), m_random(seed) {}

    /// `rank`, from 0 to 1, places it in the range of brightness.
    void addNucleus(double rank) {
        constexpr int reach = 9;
        const std::array radii{m_random.uniform(4, reach), m_random.uniform(4, reach),
                               m_random.uniform(4, reach)};
        const std::array centre = anywhere();
        const double brightness = 150 * std::pow(20, rank);
        for (int z = -reach; z <= reach; ++z) {
            for (int y = -reach; y <= reach; ++y) {
                for (int x = -reach; x <= reach; ++x) {
                    if (std::hypot(z / radii[0], y / radii[1], x / radii[2]) <= 1) {
                        set({centre[0] + z, centre[1] + y, centre[2] + x},
                            brightness * m_random.uniform(0.6, 1.4));
                    }
                }
            }
        }
    }

    void addFibre(double rank) {
        constexpr int steps = 120;
        constexpr double wander = 0.12;
        std::array heading{m_random.normal(), m_random.normal(), m_random.normal()};
        std::array position = anywhere();
        for (int step = 0; step < steps; ++step) {
            const double speed = std::hypot(heading[0], heading[1], heading[2]);
            for (int axis = 0; axis < 3; ++axis) {
                position[axis] += heading[axis] / speed;
                heading[axis] += wander * m_random.normal();
            }
            set(position, 1500 * std::pow(10, rank));
        }
    }

    /// Photons by row and column.
    [[nodiscard]] const std::map<std::pair<int, int>, float>& plane(int z) const {
        return m_planes[wrap(z, m_shape.z)];
    }

private:
    std::array<double, 3> anywhere() {
        return {m_random.uniform(0, m_shape.z), m_random.uniform(0, m_shape.y),
                m_random.uniform(0, m_shape.x)};
    }

    void set(std::array<double, 3> position, double photons) {
        const auto index = [&](int axis, int length) {
            return wrap(static_cast<int>(std::floor(position[axis])), length);
        };
        m_planes[index(0, m_shape.z)][{index(1, m_shape.y), index(2, m_shape.x)}] =
            static_cast<float>(photons);
    }

    Shape m_shape;
    std::vector<std::map<std::pair<int, int>, float>> m_planes;
    Random m_random;
};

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

void blurPlane(const Emitters& emitters, const PhotonTile& tile, int z) {
    constexpr int axialReach = 6;
    constexpr int lateralReach = 4;
    const auto axial = gaussian<axialReach>(axialBlur);
    const auto lateral = gaussian<lateralReach>(lateralBlur);
    const Shape shape = tile.shape;
    std::vector<float> projected(std::size_t{1} * shape.y * shape.x);
    for (int offset = -axialReach; offset <= axialReach; ++offset) {
        for (const auto& [place, photons] : emitters.plane(z + offset)) {
            projected[place.first * shape.x + place.second] += photons * axial[offset + axialReach];
        }
    }
    std::fill_n(tile.row(z, 0), projected.size(), 0.0F);
    for (int index = 0; index < std::ssize(projected); ++index) {
        if (projected[index] == 0) {
            continue;
        }
        std::array<int, lateral.size()> columns{};
        for (int dx = 0; dx < std::ssize(lateral); ++dx) {
            columns[dx] = wrap(index % shape.x + dx - lateralReach, shape.x);
        }
        for (int dy = 0; dy < std::ssize(lateral); ++dy) {
            float* row = tile.row(z, wrap(index / shape.x + dy - lateralReach, shape.y));
            for (int dx = 0; dx < std::ssize(lateral); ++dx) {
                row[columns[dx]] += projected[index] * lateral[dy] * lateral[dx];
            }
        }
    }
}

} // namespace

PhotonTile::PhotonTile(const SampleOptions& options)
    : shape{std::min(options.shape.z, fullTile.z), std::min(options.shape.y, fullTile.y),
            std::min(options.shape.x, fullTile.x)},
      photons(shape.count() * sizeof(float)) {
    const double share = static_cast<double>(shape.count()) / fullTile.count();
    const long objects =
        std::max(2L, std::lround(objectsPerFullTile[static_cast<int>(options.density)] * share));
    Emitters emitters(shape, options.seed);
    for (int object = 0; object < objects; ++object) {
        // Evenly spread brightness keeps the particle count alike for every seed.
        const double rank = std::fmod(0.5 + object * std::numbers::phi, 1.0);
        if (object % 4 == 1) {
            emitters.addFibre(rank);
        } else {
            emitters.addNucleus(rank);
        }
    }
    tbb::parallel_for(0, shape.z, [&](int z) { blurPlane(emitters, *this, z); });
}

} // namespace apr
