#include "engine/aprfile/libapr_attributes.h"

#include "engine/core/version.h"
#include "engine/hdf5/objects.h"

namespace apr {
namespace {

/// LibAPR's letters for our z, y and x.
constexpr std::array<char, 3> axisLetters{'z', 'x', 'y'};

std::array<int, 3> lengthsOf(Shape shape) {
    return {shape.z, shape.y, shape.x};
}

/// LibAPR reads the name into 100 bytes, and pyapr needs it to be UTF-8.
std::string safeName(std::string name) {
    name.resize(std::min<std::size_t>(name.size(), 99));
    std::ranges::replace_if(name, [](unsigned char byte) { return byte > 127; }, '_');
    return name.empty() ? "no_name" : name;
}

void writeGrids(hid_t group, const Levels& levels) {
    for (int axis = 0; axis < 3; ++axis) {
        const std::string name = axisLetters[axis] + std::string("_num");
        hdf5::writeNumber<std::uint64_t>(group, name, lengthsOf(levels.voxels())[axis]);
        for (int level = 1; level < levels.finest(); ++level) {
            hdf5::writeNumber<std::int32_t>(group, name + "_" + std::to_string(level),
                                            lengthsOf(levels.grid(level))[axis]);
        }
    }
    hdf5::writeNumber<std::uint64_t>(group, "level_min", 1);
    hdf5::writeNumber<std::uint64_t>(group, "level_max", levels.finest());
}

} // namespace

void writeTimePointAttributes(hid_t group, const AprRecord& record, Shape shape, int time) {
    writeGrids(group, Levels(shape));
    hdf5::writeNumber<std::uint64_t>(group, "time_steps", time);
    hdf5::writeText(group, "name", safeName(record.source.name));
    hdf5::writeText(group, "githash", "APR Studio " + std::string(version()));

    const auto writeFloat = [group](const std::string& name, double value) {
        hdf5::writeNumber(group, name, static_cast<float>(value));
    };
    const ChannelRecord& first = record.channels.at(0);
    writeFloat("lambda", record.method.fields.smoothing);
    writeFloat("rel_error", record.method.relativeError);
    writeFloat("I_th", first.thresholds.intensity);
    writeFloat("grad_th", first.thresholds.gradient);
    writeFloat("sigma_th", first.thresholds.scaleFloor);
    writeFloat("sigma_th_max", first.thresholds.scaleCutoff);
    writeFloat("noise_sd_estimate", first.noise);
    writeFloat("background_intensity_estimate", first.background);
    for (int axis = 0; axis < 3; ++axis) {
        const double sizeUm = record.source.voxelSizeUm[axis].value_or(1.0);
        writeFloat(std::string("d") + axisLetters[axis], sizeUm);
        writeFloat(std::string("psf") + axisLetters[axis], record.method.fields.window * sizeUm);
    }
}

void writeCellAttributes(hid_t group, std::uint64_t cellCount,
                         const std::optional<Quantization>& quantization) {
    hdf5::writeNumber(group, "total_number_particles", cellCount);
    hdf5::writeNumber<std::int32_t>(group, "lzxy_order", 1);
    hdf5::writeNumber<std::int32_t>(group, "compress_type", quantization ? 1 : 0);
    // Without quantization, these are LibAPR's defaults.
    hdf5::writeNumber(group, "quantization_factor", quantization ? quantization->factor() : 0.5F);
    hdf5::writeNumber(group, "compress_background", quantization ? quantization->background() : 1.0F);
}

} // namespace apr
