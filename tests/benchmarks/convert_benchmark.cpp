#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/cell_emitter.h"
#include "engine/compute/pipeline/conversion.h"
#include "engine/compute/pipeline/pass.h"
#include "engine/cuda/cuda_gpus.h"
#include "engine/formats/readers/image_source.h"
#include "engine/formats/specimen/specimen.h"
#include "engine/tuning/presets.h"
#include "engine/tuning/thresholds/thresholds.h"
#include "tests/benchmarks/machine_limits.h"
#include "tests/benchmarks/step_profiler.h"
#include "tests/benchmarks/timing.h"

#include <QCommandLineParser>
#include <QCoreApplication>
#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

using namespace apr;
using namespace apr::benchmark;

namespace {

void defineOptions(QCommandLineParser& options) {
    options.setApplicationDescription(
        "Times the conversion of a stack in memory, as a whole and stage by stage.");
    options.addHelpOption();
    options.addPositionalArgument("stack", "A file; without one, the sample is generated.", "[stack]");
    options.addOptions(
        {{"backend", "cpu or cuda.", "name", "cpu"},
         {"shape", "Of the sample.", "Z,Y,X", "256,512,512"},
         {"density", "Of the sample: sparse, medium or dense.", "name", "medium"},
         {"type", "Of the sample: uint8, uint16 or float32.", "name", "uint16"},
         {"smoothing", "λ.", "number", "3"},
         {"preset", "In place of fixed thresholds without the guard.", "name"},
         {"tree", "Also list the tree."},
         {"stages", "Also time each stage."},
         {"threads", "CPU threads.", "count", QString::number(tbb::info::default_concurrency())},
         {"repeats", "Runs, of which the median counts.", "count", "5"}});
}

std::shared_ptr<const Volume> openStack(const QCommandLineParser& options) {
    if (!options.positionalArguments().empty()) {
        return openSource(options.positionalArguments().front().toStdString())->volume(0, 0);
    }
    const auto choice = [&](const QString& name, const QStringList& values) {
        const auto index = values.indexOf(options.value(name));
        return index >= 0 ? index : throw SettingsError("unknown --" + name.toStdString());
    };
    const QStringList shape = options.value("shape").split(',');
    return makeSpecimen({{shape.value(0).toInt(), shape.value(1).toInt(), shape.value(2).toInt()},
                         static_cast<SpecimenDensity>(choice("density", {"sparse", "medium", "dense"})),
                         static_cast<VoxelType>(choice("type", {"uint8", "uint16", "float32"}))});
}

/// Steps 1 to 7 on voxels that the backend already holds, leaving the particles there.
void convertInPlace(Backend& backend, const Conversion& conversion,
                    const std::shared_ptr<VoxelRing>& voxels) {
    constexpr int slabPlanes = 128;
    constexpr std::size_t batchCells = std::size_t{1} << 26;
    const Box whole = voxels->grid().box();
    const ChannelInput& channel = conversion.channels.front();
    LevelPlan plan = planPass(backend, conversion).levelPlan;
    plan.slabPlanes = std::max(plan.slabPlanes, slabPlanes);
    Pass pass(backend, plan, {channel.volume}, {voxels});
    StructureStage structure(backend, plan, {conversion.method, {channel.thresholds}, {}});
    CellEmitter emitter(backend, CellEmitter::maxRowsOf(plan, whole.y.size()), batchCells, voxels->type());
    pass.beginRegion(whole, true);
    structure.beginRegion(whole);
    pass.run({.values = {0}, .fieldParameters = conversion.method.fields, .structures = {&structure}}, {},
             [&] {
                 emitter.count(structure.takeFinalRows(CellKind::Particle));
                 emitter.fetchRowEnds();
                 emitter.write(std::array{ValueSource{&pass.values(0), {}}}, [](const CellBatch&) {});
             });
}

void printStages(Backend& backend, const std::function<void(Backend&)>& work) {
    StepProfiler profiler(backend);
    work(profiler);
    const MachineLimits limits = backend.isGpu() ? measureCardLimits() : measureHostLimits();
    for (const StageProfile& stage : profiler.stages()) {
        const double limit = stage.crossesBus ? limits.bus : limits.memory;
        fmt::print("    {:28} {:8.2f} ms", stage.name, stage.seconds * 1e3);
        if (stage.bytes > 0) {
            fmt::print(" {:7.0f} MB {:4.0f}% of {:.0f} GB/s", stage.bytes / 1e6,
                       100 * stage.bytes / stage.seconds / limit, limit / 1e9);
        }
        fmt::print("\n");
    }
}

void run(const QCommandLineParser& options) {
    const tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                      options.value("threads").toInt());
    const auto backend = options.value("backend") == "cuda" ? cudaGpus().open(0) : makeCpuBackend();
    const auto stack = openStack(options);
    const Shape shape = stack->shape();
    const auto volume = std::make_shared<MemoryVolume>(shape, stack->type());
    readInParallel(*stack, Box::whole(shape), volume->voxels<std::byte>().data());

    const float unit = stack->type() == VoxelType::UInt8 ? 1.0F / 16 : 1.0F;
    Conversion conversion;
    conversion.channels.push_back({volume, {.gradient = 3 * unit, .scaleFloor = 100 * unit}});
    if (options.isSet("preset")) {
        const Settings settings = loadPreset(options.value("preset").toStdString());
        const ImageSeries series = seriesOf({volume});
        conversion = conversionFor(settings, series, findThresholds(*backend, settings, series), 0);
    }
    conversion.method.fields.smoothing = options.value("smoothing").toFloat();
    conversion.withTree = options.isSet("tree");

    ParticleSet result;
    const auto measure = [&](const char* name, const std::function<void(Backend&)>& work) {
        std::vector<double> runs(std::max(1, options.value("repeats").toInt()));
        for (double& run : runs) {
            result = {};
            run = secondsOf([&] { work(*backend); });
        }
        const double seconds = median(runs);
        fmt::print("  {:30} {:8.2f} ms {:7.3f} Gvoxel/s\n", name, seconds * 1e3,
                   static_cast<double>(shape.count()) / seconds / 1e9);
        if (options.isSet("stages")) {
            printStages(*backend, work);
        }
    };
    const auto convertAll = [&](Backend& chosen) { result = convert(chosen, conversion).particles; };
    const double firstSeconds = secondsOf([&] { convertAll(*backend); });
    const std::uint64_t particles = result.particles->size();
    fmt::print("{}, {}×{}×{} {}: {} particles, {:.1f} voxels each\n", backend->name(), shape.z, shape.y,
               shape.x, voxelTypeName(stack->type()), particles,
               static_cast<double>(shape.count()) / static_cast<double>(particles));
    fmt::print("  {:30} {:8.2f} ms\n", "first run, with allocation", firstSeconds * 1e3);
    measure("memory to particles", convertAll);
    if (backend->isGpu()) {
        const auto pinned = pinForUpload(volume->memory(), volume->voxels<std::byte>().size());
        measure("pinned memory to particles", convertAll);
        const auto voxels = std::make_shared<VoxelRing>(*backend, volume, Box::whole(shape), shape.z);
        voxels->loadTo(shape.z);
        measure("on the card, steps 1-7",
                [&](Backend& chosen) { convertInPlace(chosen, conversion, voxels); });
    }
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    QCommandLineParser options;
    defineOptions(options);
    options.process(application);
    try {
        run(options);
        return 0;
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
