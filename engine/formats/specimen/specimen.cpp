#include "engine/formats/specimen/specimen.h"

#include "engine/base/errors.h"
#include "engine/formats/specimen/emitters.h"
#include "engine/formats/specimen/photon_pattern.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

namespace apr {
namespace {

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

class SampleVolume final : public Volume {
public:
    explicit SampleVolume(const SpecimenOptions& options) : m_options(options), m_pattern(options) {}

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
            fmt::format("each axis of the sample must be from 1 to {} voxels long, not {},{},{}",
                        maxAxisLength, z, y, x));
    }
    return std::make_shared<SampleVolume>(options);
}

} // namespace apr
