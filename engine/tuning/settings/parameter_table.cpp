#include "engine/tuning/settings/parameter_table.h"

#include <cfloat>

namespace apr {
namespace {

using enum ParameterId;
using enum ParameterKind;

/// In the order of ParameterId.
constexpr Parameter table[] = {
    {.id = Guard,
     .kind = Number,
     .key = "guard",
     .option = "--guard",
     .label = "Guard",
     .symbol = "K",
     .unit = "× noise",
     .maximum = 1e6F,
     .whenUnset = "automatic",
     .canBeOff = true,
     .help = "Keeps whatever stands out from the noise by this much, however small it is. Automatic is 5.5, "
             "or off for the preset bright and when both the weakest edge and the contrast floor are given. "
             "0 loses nothing; with it off, small dim objects can be lost."},
    {.id = RelativeError,
     .kind = Number,
     .key = "relative_error",
     .option = "--relative-error",
     .label = "Allowed error",
     .symbol = "E",
     .minimum = 0.001F,
     .maximum = 1,
     .logarithmic = true,
     .help = "How far a voxel may stray, as a share of the local contrast. Lower keeps finer detail in "
             "bright objects; higher gives a smaller file."},
    {.id = Smoothing,
     .kind = Number,
     .key = "smoothing",
     .option = "--smoothing",
     .label = "Smoothing",
     .symbol = "λ",
     .maximum = 100,
     .help = "Smooths the copy of the image in which edges are sought; stored values are never smoothed. "
             "Raise it if noise is kept as detail; lower it if tiny objects are missed."},
    {.id = GradientThreshold,
     .kind = Number,
     .key = "gradient_threshold",
     .option = "--gradient-threshold",
     .label = "Weakest edge",
     .symbol = "g",
     .unit = "counts/voxel",
     .maximum = FLT_MAX,
     .whenUnset = "automatic",
     .logarithmic = true,
     .perChannel = true,
     .help = "Slopes gentler than this count as flat. Raise it to drop noise; lower it to keep "
             "fainter objects."},
    {.id = ScaleFloor,
     .kind = Number,
     .key = "scale_floor",
     .option = "--scale-floor",
     .label = "Contrast floor",
     .symbol = "s",
     .unit = "counts",
     .minimum = FLT_MIN,
     .maximum = FLT_MAX,
     .whenUnset = "automatic",
     .logarithmic = true,
     .perChannel = true,
     .help = "Objects with less local contrast than this get larger particles. Raise it "
             "for a smaller file; lower it to keep faint objects sharp."},
    {.id = IntensityThreshold,
     .kind = Number,
     .key = "intensity_threshold",
     .option = "--intensity-threshold",
     .label = "Background level",
     .symbol = "I",
     .unit = "counts",
     .minimum = -FLT_MAX,
     .maximum = FLT_MAX,
     .whenUnset = "none",
     .perChannel = true,
     .help = "Regions this dark or darker count as flat. Raise it to drop a dark "
             "background, and with it anything faint that lies there."},
    {.id = ScaleCutoff,
     .kind = Number,
     .key = "scale_cutoff",
     .option = "--scale-cutoff",
     .label = "Contrast cut-off",
     .unit = "counts",
     .maximum = FLT_MAX,
     .whenUnset = "none",
     .logarithmic = true,
     .perChannel = true,
     .expert = true,
     .help =
         "Regions whose local contrast is below both this and the contrast floor count as flat. Raise it to "
         "drop texture of low contrast altogether."},
    {.id = Window,
     .kind = Integer,
     .key = "window",
     .option = "--window",
     .label = "Contrast window",
     .minimum = 1,
     .maximum = 6,
     .expert = true,
     .help = "The size of the neighbourhood in which local contrast is measured. Raise it for blurred or "
             "oversampled images; lower it for faint objects close to bright ones."},
    {.id = Spacing,
     .kind = Triple,
     .key = "spacing",
     .option = "--spacing",
     .label = "Gradient spacing",
     .symbol = "h",
     .minimum = 0.001F,
     .maximum = 1000,
     .expert = true,
     .help =
         "The steps along z, y and x that gradients are divided by. A larger step keeps less detail along "
         "its axis. It is not the voxel size: the error bound holds at 1,1,1."},
    {.id = SplitBoundary,
     .kind = Flag,
     .key = "split_boundary",
     .option = "--split-boundary",
     .label = "Finer rims",
     .expert = true,
     .help = "Also splits the particles that border on detail, for a smaller error and a larger file."},
    {.id = ConstantScale,
     .kind = Flag,
     .key = "constant_scale",
     .option = "--constant-scale",
     .label = "One contrast everywhere",
     .expert = true,
     .help = "Uses one contrast for the whole stack, so that the allowed error is the same in dim and "
             "bright objects."},
    {.id = Mask,
     .kind = Path,
     .key = "mask",
     .option = "--mask",
     .label = "Mask",
     .whenUnset = "none",
     .help = "An image of the stack's shape, or of one plane's. Detail is kept only where it is not zero."},
    {.id = SteeringChannels,
     .kind = ChannelList,
     .key = "steering_channels",
     .option = "--steering-channels",
     .label = "Channels that keep detail",
     .maximum = 65535,
     .whenUnset = "all",
     .help = "All channels share one set of particles, which are small wherever these channels have detail. "
             "The other channels are stored too, but can lose detail of their own."},
    {.id = TargetRatio,
     .kind = Number,
     .key = "target_ratio",
     .option = "--target-ratio",
     .label = "Target voxels per particle",
     .minimum = 1,
     .maximum = 100000,
     .whenUnset = "none",
     .logarithmic = true,
     .help = "Scales the weakest edge, the contrast floor and the guard until a particle stands for this "
             "many voxels on average. It is not a ratio of file sizes. Higher gives a smaller file and can "
             "erase faint objects."},
    {.id = Quantize,
     .kind = Number,
     .key = "quantize",
     .option = "--quantize",
     .label = "Quantize values",
     .symbol = "Q",
     .minimum = 0.02F,
     .maximum = 100,
     .whenUnset = "none",
     .logarithmic = true,
     .expert = true,
     .help = "Rounds values to steps of about this many times their noise. 1 adds little to the noise and "
             "makes the file much smaller; higher values can lose faint objects."},
};

} // namespace

std::span<const Parameter> parameterTable() {
    return table;
}

const Parameter& parameter(ParameterId id) {
    return table[static_cast<std::size_t>(id)];
}

} // namespace apr
