#include "engine/formats/specimen/emitters.h"

#include <cmath>
#include <numbers>

namespace apr {
namespace {

using Point = std::array<double, 3>;

constexpr Shape benchmarkPattern{128, 256, 256};
/// By SpecimenDensity.
constexpr std::array objectsPerBenchmarkPattern{5, 28, 170};

/// Unlike the standard library's distributions, the same everywhere.
class Random {
public:
    explicit Random(std::uint32_t seed) : m_counter(mixBits(seed)) {}

    double uniform(double low, double high) { return low + (high - low) * mixBits(m_counter++) * 0x1p-32; }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform(1, 0)));
        return radius * std::cos(uniform(0, 2 * std::numbers::pi));
    }
    Point within(Shape shape) { return {uniform(0, shape.z), uniform(0, shape.y), uniform(0, shape.x)}; }

private:
    std::uint32_t m_counter;
};

/// From `lowest` to `highest` in the logarithm, evenly spread so that every seed gives about as many
/// particles.
double brightnessOf(int object, double lowest, double highest) {
    return lowest * std::pow(highest / lowest, std::fmod(0.5 + object * std::numbers::phi, 1.0));
}

void addEllipsoid(Emitters& emitters, Random& random, Point centre, Point radii, double brightness) {
    const auto reach = static_cast<int>(std::ranges::max(radii));
    for (int z = -reach; z <= reach; ++z) {
        for (int y = -reach; y <= reach; ++y) {
            for (int x = -reach; x <= reach; ++x) {
                if (std::hypot(z / radii[0], y / radii[1], x / radii[2]) <= 1) {
                    emitters.set({centre[0] + z, centre[1] + y, centre[2] + x},
                                 brightness * random.uniform(0.6, 1.4));
                }
            }
        }
    }
}

struct Fibre {
    int steps;
    /// 1 for a fibre that takes any direction, and less for one that keeps to its plane.
    double steepness;
    double brightness;
};

void addFibre(Emitters& emitters, Random& random, Point position, Point heading, Fibre fibre) {
    constexpr double wander = 0.12;
    for (int step = 0; step < fibre.steps; ++step) {
        const double speed = std::hypot(heading[0], heading[1], heading[2]);
        for (int axis = 0; axis < 3; ++axis) {
            position[axis] += heading[axis] / speed * (axis == 0 ? fibre.steepness : 1);
            heading[axis] += wander * random.normal();
        }
        emitters.set(position, fibre.brightness);
    }
}

void scatterObjects(Emitters& emitters, Random& random, SpecimenDensity density) {
    const double share = static_cast<double>(emitters.shape().count()) / benchmarkPattern.count();
    const long objects =
        std::max(2L, std::lround(objectsPerBenchmarkPattern[static_cast<int>(density)] * share));
    for (int object = 0; object < objects; ++object) {
        if (object % 4 == 1) {
            const Point heading{random.normal(), random.normal(), random.normal()};
            addFibre(emitters, random, random.within(emitters.shape()), heading,
                     {120, 1, brightnessOf(object, 1500, 15000)});
        } else {
            const Point radii{random.uniform(4, 9), random.uniform(4, 9), random.uniform(4, 9)};
            addEllipsoid(emitters, random, random.within(emitters.shape()), radii,
                         brightnessOf(object, 150, 3000));
        }
    }
}

/// A nucleus in most squares of a staggered grid, each with a few bright spots, and fibres between them.
void layTissue(Emitters& emitters, Random& random) {
    constexpr int pitch = 64;
    const Shape shape = emitters.shape();
    const int columns = divideUp(shape.x, pitch);
    for (int cell = 0; cell < divideUp(shape.y, pitch) * columns; ++cell) {
        const int row = cell / columns;
        const Point centre{shape.z / 2.0 + random.uniform(-6, 6), (row + random.uniform(0.3, 0.7)) * pitch,
                           (cell % columns + row % 2 * 0.3 + random.uniform(0.2, 0.55)) * pitch};
        if (cell % 4 == 1) {
            const Point heading{random.normal(), random.normal(), random.normal()};
            addFibre(emitters, random, {shape.z / 2.0, centre[1], centre[2]}, heading,
                     {260, 0.03, brightnessOf(cell, 1500, 9000)});
            continue;
        }
        const double brightness = brightnessOf(cell, 30, 900);
        addEllipsoid(emitters, random, centre,
                     {random.uniform(8, 11), random.uniform(10, 17), random.uniform(10, 17)}, brightness);
        for (int spot = 0; spot < 4; ++spot) {
            const Point place{centre[0] + random.uniform(-4, 4), centre[1] + random.uniform(-6, 6),
                              centre[2] + random.uniform(-6, 6)};
            addEllipsoid(emitters, random, place, {2, 2.2, 2.2}, 2.5 * brightness);
        }
    }
}

} // namespace

void Emitters::set(Point position, double photons) {
    const auto index = [&](int axis, int length) {
        return wrap(static_cast<int>(std::floor(position[axis])), length);
    };
    m_planes[index(0, m_shape.z)][{index(1, m_shape.y), index(2, m_shape.x)}] = static_cast<float>(photons);
}

Emitters placeEmitters(const SpecimenOptions& options) {
    const bool isTissue = options.density == SpecimenDensity::Tissue;
    const Shape full = isTissue ? showcaseSpecimen.shape : benchmarkPattern;
    const Shape stack = options.shape;
    Emitters emitters({std::min(stack.z, full.z), std::min(stack.y, full.y), std::min(stack.x, full.x)});
    Random random(options.seed);
    if (isTissue) {
        layTissue(emitters, random);
    } else {
        scatterObjects(emitters, random, options.density);
    }
    return emitters;
}

} // namespace apr
