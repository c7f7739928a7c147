#include "python/bindings/bindings.h"

#include "app/cli/image_json.h"
#include "app/cli/shared_options.h"
#include "engine/api/apr_studio.h"
#include "engine/base/path_text.h"
#include "engine/formats/apr/apr_series.h"
#include "python/bindings/interruptible.h"
#include "python/bindings/keywords.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <nlohmann/json.hpp>

namespace apr::python {
namespace {

namespace nb = nanobind;

struct OpenedImage {
    std::shared_ptr<const ImageSource> source;
};

OpenedImage openPaths(const std::vector<std::filesystem::path>& paths, bool wholeSeries,
                      const nb::dict& keywords) {
    SourceOptions options;
    setOptions(cli::sourceOptions(options), keywords);
    const auto source = runInterruptibly([&](const RunControl& control) {
        return wholeSeries || paths.size() != 1 ? openSeries(paths, options.series, control)
                                                : openImage(paths.front(), options);
    });
    SourceOptions followed;
    followed.series = options.series ? std::optional(source->description().seriesIndex) : std::nullopt;
    if (dynamic_cast<const AprImage*>(source.get()) != nullptr && options != followed) {
        throw SettingsError(paths.front(), "the only option for .apr files is the series of a folder");
    }
    return {source};
}

std::string describe(const OpenedImage& image) {
    return jsonLine(cli::imageToJson(*image.source, true, asKeyword));
}

nb::list pyramid(const OpenedImage& image) {
    nb::list levels;
    for (const auto& [downsampling, shape] : pyramidShapes(*image.source)) {
        levels.append(nb::make_tuple(downsampling, nb::make_tuple(shape.z, shape.y, shape.x)));
    }
    return levels;
}

void readInto(const OpenedImage& image, const nb::ndarray<nb::ndim<3>, nb::c_contig, nb::device::cpu>& out,
              int channel, int time, std::array<int, 3> corner, int downsampling) {
    const auto along = [&](std::size_t axis) {
        return Range{corner.at(axis), corner.at(axis) + static_cast<int>(out.shape(axis))};
    };
    const Unlocked unlocked;
    readRegion(*image.source, channel, time, {along(0), along(1), along(2)},
               {static_cast<std::byte*>(out.data()), out.nbytes()}, downsampling);
}

/// The array takes over the buffer.
nb::ndarray<nb::numpy, std::uint8_t> asBytes(HostBuffer& buffer) {
    const auto* held = new HostBuffer(std::move(buffer));
    const nb::capsule owner(held, [](void* pointer) noexcept { delete static_cast<HostBuffer*>(pointer); });
    return {held->data(), {held->size()}, owner};
}

nb::tuple particles(const OpenedImage& image, int channel, int time) {
    ParticleArrays arrays = runInterruptibly(
        [&](const RunControl& control) { return readParticles(*image.source, channel, time, control); });
    return nb::make_tuple(asBytes(arrays.levels), asBytes(arrays.positions), asBytes(arrays.values),
                          arrays.finestLevel);
}

} // namespace

void bindImage(nb::module_& module) {
    using namespace nb::literals;
    nb::class_<OpenedImage>(module, "OpenedImage")
        .def("describe", describe, nb::call_guard<Unlocked>())
        .def("pyramid", pyramid)
        .def("read_into", readInto, "out"_a.noconvert(), "channel"_a, "time"_a, "corner"_a, "downsampling"_a)
        .def("particles", particles, "channel"_a, "time"_a);
    module.def("open", openPaths, "paths"_a, "whole_series"_a, "keywords"_a);
    module.def(
        "holds_particles",
        [](const std::filesystem::path& path) { return isAprFile(path) || isAprFolder(path); }, "path"_a);
    module.def("open_options", [] {
        SourceOptions options;
        return describeOptions(cli::sourceOptions(options));
    });
}

} // namespace apr::python
