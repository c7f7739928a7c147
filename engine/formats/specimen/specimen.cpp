#include "engine/formats/specimen/specimen.h"

#include "engine/base/errors.h"
#include "engine/formats/export/image_writers.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

namespace apr {
namespace {

/// Well-mixed bits, the same on every platform (Wellons's lowbias32).
[[nodiscard]] constexpr std::uint32_t mixBits(std::uint32_t bits) {
    bits = (bits ^ (bits >> 16)) * 0x7FEB352DU;
    bits = (bits ^ (bits >> 15)) * 0x846CA68BU;
    return bits ^ (bits >> 16);
}

[[nodiscard]] constexpr int wrap(int index, int length) {
    return (index % length + length) % length;
}

/// The glowing voxels of a periodic pattern, before blurring.
class Emitters {
public:
    /// Photons by row and column.
    using Plane = std::map<std::pair<int, int>, float>;

    explicit Emitters(Shape shape) : m_shape(shape), m_planes(shape.z) {}

    [[nodiscard]] Shape shape() const { return m_shape; }
    [[nodiscard]] const Plane& plane(int z) const { return m_planes[wrap(z, m_shape.z)]; }
    /// At z, y and x.
    void set(std::array<double, 3> position, double photons);

private:
    Shape m_shape;
    std::vector<Plane> m_planes;
};

using Point = std::array<double, 3>;

constexpr Shape benchmarkPattern{128, 256, 256};
/// By SpecimenDensity.
constexpr std::array objectsPerBenchmarkPattern{5, 28, 170, 230};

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

void Emitters::set(Point position, double photons) {
    const auto index = [&](int axis, int length) {
        return wrap(static_cast<int>(std::floor(position[axis])), length);
    };
    m_planes[index(0, m_shape.z)][{index(1, m_shape.y), index(2, m_shape.x)}] = static_cast<float>(photons);
}

/// The nuclei and fibres of the pattern that repeats through the specimen.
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

/// The expected photons from blurred nuclei and fibres. It is periodic, so copies join without a seam.
struct PhotonPattern {
    explicit PhotonPattern(const SpecimenOptions& options);

    /// The `shape.x` values that repeat along a row of the stack.
    [[nodiscard]] float* row(int z, int y) const {
        return photons.as<float>() + (std::int64_t{z % shape.z} * shape.y + y % shape.y) * shape.x;
    }

    Shape shape;
    HostBuffer photons;
};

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

PhotonPattern::PhotonPattern(const SpecimenOptions& options) {
    const Emitters emitters = placeEmitters(options);
    shape = emitters.shape();
    photons = HostBuffer(shape.count() * sizeof(float));
    tbb::parallel_for(0, shape.z, [&](int z) { blurPlane(emitters, *this, z); });
}

constexpr float cameraOffset = 100;
constexpr float readNoise = 4;
constexpr float autofluorescence = 20;

/// The sum of four random bytes, scaled: close to a standard normal value, and it vectorises.
float normalFrom(std::uint32_t bits) {
    const std::uint32_t pairs = (bits & 0x00FF00FFU) + ((bits >> 8) & 0x00FF00FFU);
    return static_cast<float>(static_cast<int>((pairs & 0xFFFFU) + (pairs >> 16)) - 510) / 147.8F;
}

template <class Voxel>
void expose(const float* signal, int count, std::uint32_t key, Voxel* out) {
    for (int x = 0; x < count; ++x) {
        const float photons = signal[x] + autofluorescence;
        const float noise = normalFrom(mixBits(key + x)) * std::sqrt(photons + readNoise * readNoise);
        const float counts = photons + noise + cameraOffset;
        if constexpr (std::is_integral_v<Voxel>) {
            const auto rounded =
                static_cast<int>(std::floor(counts / (sizeof(Voxel) == 1 ? 16.0F : 1.0F) + 0.5F));
            out[x] = static_cast<Voxel>(std::min<int>(rounded, std::numeric_limits<Voxel>::max()));
        } else {
            out[x] = counts;
        }
    }
}

class SpecimenVolume final : public Volume {
public:
    explicit SpecimenVolume(const SpecimenOptions& options) : m_options(options), m_pattern(options) {}

    [[nodiscard]] Shape shape() const override { return m_options.shape; }
    [[nodiscard]] VoxelType type() const override { return m_options.type; }

    void read(const Box& box, std::byte* out, std::size_t planeStrideBytes) const override {
        visitVoxelType(type(), [&]<class Voxel>(Voxel) {
            for (int z = box.z.begin; z < box.z.end; ++z, out += planeStrideBytes) {
                auto* row = reinterpret_cast<Voxel*>(out);
                for (int y = box.y.begin; y < box.y.end; ++y, row += box.x.size()) {
                    readRow(z, y, box.x, row);
                }
            }
        });
    }

private:
    template <class Voxel>
    void readRow(int z, int y, Range columns, Voxel* out) const {
        const std::uint32_t key = mixBits(mixBits(mixBits(m_options.seed) + z) + y);
        for (int x = columns.begin; x < columns.end;) {
            const int phase = x % m_pattern.shape.x;
            const int run = std::min(columns.end - x, m_pattern.shape.x - phase);
            expose(m_pattern.row(z, y) + phase, run, key + x, out + (x - columns.begin));
            x += run;
        }
    }

    SpecimenOptions m_options;
    PhotonPattern m_pattern;
};

} // namespace

std::shared_ptr<const Volume> makeSpecimen(const SpecimenOptions& options) {
    const auto [z, y, x] = options.shape;
    if (std::min({z, y, x}) < 1 || std::max({z, y, x}) > maxAxisLength) {
        throw SettingsError(
            fmt::format("each axis of the specimen must be from 1 to {} voxels long, not {},{},{}",
                        maxAxisLength, z, y, x));
    }
    return std::make_shared<SpecimenVolume>(options);
}

namespace {

class SpecimenImage final : public ImageSource {
public:
    explicit SpecimenImage(const SpecimenOptions& options) : m_volume(makeSpecimen(options)) {
        m_description.name = "Sample";
        m_description.shape = options.shape;
        m_description.type = options.type;
        std::ranges::copy(specimenVoxelSizeUm, m_description.voxelSizeUm.begin());
    }

    [[nodiscard]] const SourceDescription& description() const override { return m_description; }
    [[nodiscard]] std::shared_ptr<const Volume> volume(int /*channel*/, int /*time*/) const override {
        return m_volume;
    }

private:
    std::shared_ptr<const Volume> m_volume;
    SourceDescription m_description;
};

} // namespace

void writeSpecimen(const std::filesystem::path& file, const SpecimenOptions& options,
                   const RunControl& control) {
    const SpecimenImage image(options);
    SafeOutput output(file, true);
    writeOmeTiff(output, image, TiffCompression::None, control);
    output.commit(control);
}

} // namespace apr
