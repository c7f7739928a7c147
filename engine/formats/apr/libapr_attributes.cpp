#include "engine/formats/apr/libapr_attributes.h"

#include "engine/base/version.h"
#include "engine/formats/hdf5/objects.h"

#include <cmath>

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

/// LibAPR leaves garbage in the upper half of these.
std::uint32_t readLowerHalf(hid_t group, const std::string& name) {
    return static_cast<std::uint32_t>(hdf5::readUnsigned(group, name));
}

float readFloat(hid_t group, const std::string& name) {
    const std::vector<double> numbers = hdf5::readNumbers(group, name);
    if (numbers.empty()) {
        throw hdf5::Failure("the attribute " + name + " is missing");
    }
    return static_cast<float>(numbers.front());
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

void writeCellCount(hid_t group, std::uint64_t cellCount) {
    hdf5::writeNumber(group, "total_number_particles", cellCount);
}

void writeCodingAttributes(hid_t group) {
    hdf5::writeNumber<std::int32_t>(group, "lzxy_order", 1);
    hdf5::writeNumber<std::int32_t>(group, "compress_type", 0);
    // LibAPR's defaults, which it reads even for plain values.
    hdf5::writeNumber(group, "quantization_factor", 0.5F);
    hdf5::writeNumber(group, "compress_background", 1.0F);
}

Shape readShape(hid_t group) {
    std::array<int, 3> lengths{};
    for (int axis = 0; axis < 3; ++axis) {
        const std::uint32_t length = readLowerHalf(group, axisLetters[axis] + std::string("_num"));
        if (length < 1 || length > maxAxisLength) {
            throw hdf5::Failure("it states an axis of " + std::to_string(length) + " voxels");
        }
        lengths[axis] = static_cast<int>(length);
    }
    const Shape shape{lengths[0], lengths[1], lengths[2]};
    if (readLowerHalf(group, "level_min") != 1 ||
        std::cmp_not_equal(readLowerHalf(group, "level_max"), Levels(shape).finest())) {
        throw hdf5::Failure("its levels do not fit the size of the image");
    }
    return shape;
}

LengthsUm readVoxelSize(hid_t group) {
    LengthsUm lengths;
    for (int axis = 0; axis < 3; ++axis) {
        const float length = readFloat(group, std::string("d") + axisLetters[axis]);
        if (std::isfinite(length) && length > 0) {
            lengths[axis] = length;
        }
    }
    return lengths == LengthsUm{1.0, 1.0, 1.0} ? LengthsUm{} : lengths;
}

MethodParameters readMethod(hid_t group) {
    MethodParameters method;
    method.relativeError = readFloat(group, "rel_error");
    method.fields.smoothing = readFloat(group, "lambda");
    const float window = readFloat(group, "psfx") / readFloat(group, "dx");
    if (std::isfinite(window)) {
        method.fields.window = static_cast<int>(std::lround(std::clamp(window, 1.0F, 6.0F)));
    }
    return method;
}

ChannelRecord readChannelRecord(hid_t group) {
    ChannelRecord channel;
    channel.thresholds = {readFloat(group, "I_th"), readFloat(group, "grad_th"), readFloat(group, "sigma_th"),
                          readFloat(group, "sigma_th_max")};
    channel.noise = readFloat(group, "noise_sd_estimate");
    channel.background = readFloat(group, "background_intensity_estimate");
    return channel;
}

std::optional<Quantization> readQuantization(hid_t group) {
    const float coding = readFloat(group, "compress_type");
    if (readFloat(group, "lzxy_order") != 1 || (coding != 0 && coding != 1)) {
        throw hdf5::Failure("its values are in an unknown order or coding");
    }
    if (coding == 0) {
        return std::nullopt;
    }
    const float factor = readFloat(group, "quantization_factor");
    const float background = readFloat(group, "compress_background");
    if (!std::isnormal(factor) || factor < 0 || !std::isfinite(background)) {
        throw hdf5::Failure("its quantization is invalid");
    }
    return Quantization(factor, background);
}

} // namespace apr
