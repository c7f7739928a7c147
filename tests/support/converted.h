#pragma once

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/formats/apr/reconstruction.h"
#include "engine/tuning/thresholds/thresholds.h"

namespace apr::test {

/// What a job makes of a series and settings.
struct Converted {
    Converted(const ImageSeries& series, const Settings& settings, int time = 0) {
        const auto backend = makeCpuBackend();
        thresholds = findThresholds(*backend, settings, series);
        particles = convert(*backend, conversionFor(settings, series, thresholds, time)).particles;
    }

    [[nodiscard]] std::shared_ptr<const Volume> levels() const {
        return reconstruct(particles, 0, ReconstructionMode::Levels, "test");
    }
    [[nodiscard]] std::shared_ptr<const Volume> values(int channel = 0) const {
        return reconstruct(particles, channel, ReconstructionMode::Constant, "test");
    }
    [[nodiscard]] double ratio() const {
        return static_cast<double>(particles.shape.count()) /
               static_cast<double>(particles.particles->size());
    }

    SeriesThresholds thresholds;
    ParticleSet particles;
};

} // namespace apr::test
