#include "engine/compute/pipeline/conversion.h"

#include "engine/base/errors.h"
#include "engine/base/run_control.h"
#include "engine/base/text.h"
#include "engine/compute/pipeline/field_scan.h"
#include "engine/compute/pipeline/pass.h"

#include <fmt/format.h>

namespace apr {

void checkConversion(const Conversion& conversion) {
    if (std::ranges::none_of(conversion.channels, &ChannelInput::steers)) {
        throw SettingsError("at least one channel must steer the structure");
    }
    const Volume& first = *conversion.channels.front().volume;
    const Shape shape = first.shape();
    const auto [shortest, longest] = std::minmax({shape.z, shape.y, shape.x});
    if (shortest < 1 || longest > maxAxisLength) {
        throw InputError(fmt::format("the stack is {} voxels, but each axis must be from 1 to 65,535 long",
                                     shapeText(shape)));
    }
    for (const ChannelInput& channel : conversion.channels) {
        if (channel.volume->shape() != shape || channel.volume->type() != first.type()) {
            throw InputError("the channels differ in shape or type");
        }
    }
    if (conversion.mask && conversion.mask->shape() != shape) {
        throw InputError(fmt::format("the mask is {} voxels, but the stack is {}",
                                     shapeText(conversion.mask->shape()), shapeText(shape)));
    }
}

ConversionResult convert(Backend& backend, const Conversion& conversion, const RunControl& control) {
    return convert(backend, conversion, planPass(backend, conversion), control);
}

ConversionResult convert(Backend& backend, const Conversion& conversion, const PassPlan& plan,
                         const RunControl& control) {
    const Shape shape = plan.levelPlan.levels.voxels();
    const auto& channels = conversion.channels;
    const FieldParameters& fields = conversion.method.fields;
    const auto scans =
        hasConstantScale(shape, fields) ? std::ranges::count_if(channels, &ChannelInput::steers) : 0;
    std::size_t pass = 0;
    std::vector<float> constantScales(channels.size());
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        if (scans > 0 && channels[channel].steers) {
            constantScales[channel] =
                measureConstantScale(backend, channels[channel].volume, fields, conversion.memoryBytes,
                                     partOf(control, pass++, scans + 1));
        }
    }

    const RunControl mainPass = partOf(control, pass, scans + 1);
    Pass pipeline(backend, conversion, plan, std::move(constantScales));
    const Backend::WorkScope scope(backend, control.stop);
    double readFactor = static_cast<double>(scans) / static_cast<double>(channels.size());
    for (const Box& band : plan.bands()) {
        pipeline.beginBand(band);
        readFactor += static_cast<double>(pipeline.voxelsRead().y.size()) / shape.y;
        while (!pipeline.bandFinished()) {
            pipeline.convertNextSlab();
            mainPass.advance((band.y.begin + pipeline.bandProgress() * band.y.size()) / shape.y);
        }
    }
    return {pipeline.finish(), readFactor};
}

} // namespace apr
