#include "engine/compute/pipeline/conversion.h"

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/compute/pipeline/cell_store.h"
#include "engine/compute/pipeline/pass.h"
#include "engine/compute/steps/step.h"

#include <fmt/format.h>

#include <numeric>

namespace apr {
namespace {

/// What a streamed pass computes.
struct Task {
    Volumes channels;
    /// One structure each. With none, the pass gives the fields of the first channel.
    std::vector<Recipe> recipes;
    FieldParameters fields;
    /// The cells that each structure lists, and whether with their values.
    std::vector<CellKind> kinds = {};
    bool withValues = false;
};

/// A Pass over all bands of a volume, with the structures that it feeds and an emitter for each kind of cell.
class StreamedPass {
public:
    StreamedPass(Backend& backend, const Task& task, const PassPlan& plan)
        : m_plan(plan), m_kinds(task.kinds), m_pass(backend, plan.levelPlan, task.channels) {
        m_goal.fieldParameters = task.fields;
        if (task.recipes.empty()) {
            m_goal.fields = {0};
        } else {
            m_goal.mask = task.recipes.front().mask;
        }
        m_goal.values.resize(task.withValues ? task.channels.size() : 0);
        std::iota(m_goal.values.begin(), m_goal.values.end(), 0);
        for (const Recipe& recipe : task.recipes) {
            m_goal.structures.push_back(&m_structures.emplace_back(backend, plan.levelPlan, recipe));
        }
        for (std::size_t kind = 0; kind < m_kinds.size(); ++kind) {
            m_emitters.emplace_back(backend, maxRows(), task.withValues ? plan.batchCells : 1,
                                    task.recipes.front().valueType(task.channels.front()->type()));
        }
    }

    [[nodiscard]] const Pass& pass() const { return m_pass; }

    /// Host memory for the row ends, the buffer on the way to disk, and the stores' index of planes.
    [[nodiscard]] std::size_t bookkeepingBytes() const {
        constexpr std::size_t indexBytesPerPlane = 400;
        const std::size_t planes = m_plan.levelPlan.levels.voxels().z * m_plan.bands().size();
        return m_goal.values.empty() ? 0
                                     : 2 * maxRows() * sizeof(std::uint64_t) + SpoolSpace::largestFilePiece +
                                           indexBytesPerPlane * planes;
    }

    void prepare(const Box& band) {
        beginBand(band);
        m_pass.prepare(m_goal);
    }

    /// Returns the voxels read per voxel of a channel.
    double run(const std::vector<float>& constantScales, const RunControl& control,
               const std::function<void()>& afterSlab) {
        m_goal.constantScale = [&](int channel) { return constantScales[channel]; };
        const double rows = m_plan.levelPlan.levels.voxels().y;
        int rowsRead = 0;
        for (const Box& band : m_plan.bands()) {
            beginBand(band);
            m_pass.run(m_goal, spanOf(control, band.y.begin / rows, band.y.end / rows), afterSlab);
            rowsRead += m_pass.rowsRead();
        }
        return rowsRead / rows;
    }

    [[nodiscard]] const Box& band() const { return m_band; }

    /// Starts counting the rows that a structure has finished since the last call; an emitter for each kind.
    std::span<CellEmitter> countFinalRows(std::size_t structure) {
        for (std::size_t kind = 0; kind < m_kinds.size(); ++kind) {
            m_emitters[kind].count(m_structures[structure].takeFinalRows(m_kinds[kind]));
        }
        return m_emitters;
    }

private:
    [[nodiscard]] std::int64_t maxRows() const {
        const LevelPlan& levels = m_plan.levelPlan;
        return CellEmitter::maxRowsOf(levels, std::min(m_plan.bandRows, levels.levels.voxels().y));
    }

    void beginBand(const Box& band) {
        m_band = band;
        m_pass.beginRegion(band, band.y.end == m_plan.levelPlan.levels.voxels().y);
        for (StructureStage& structure : m_structures) {
            structure.beginRegion(band);
        }
    }

    PassPlan m_plan;
    std::vector<CellKind> m_kinds;
    Pass m_pass;
    std::deque<StructureStage> m_structures;
    std::vector<CellEmitter> m_emitters;
    PassGoal m_goal;
    Box m_band;
};

/// `task` must outlive it.
Planner plannerFor(const Backend& backend, const Task& task, std::size_t memoryBytes) {
    return {backend, task.channels.front()->shape(), memoryBytes,
            [&task](Backend& tally, const PassPlan& plan, const Box& band, const auto& whileBuilt) {
                StreamedPass trial(tally, task, plan);
                trial.prepare(band);
                whileBuilt();
                return trial.bookkeepingBytes();
            }};
}

Task taskOf(const Conversion& conversion) {
    Task task{{}, {recipeOf(conversion)}, conversion.method.fields, {CellKind::Particle}, true};
    for (const ChannelInput& channel : conversion.channels) {
        task.channels.push_back(channel.volume);
    }
    if (conversion.withTree) {
        task.kinds.push_back(CellKind::Tree);
    }
    return task;
}

/// The channels that need a pass of their own for their constant scale.
std::vector<int> channelsToScan(const Task& task) {
    std::vector<int> channels;
    for (int channel = 0; channel < std::ssize(task.channels); ++channel) {
        if (task.recipes.front().needsFields(channel) &&
            hasConstantScale(task.channels.front()->shape(), task.fields)) {
            channels.push_back(channel);
        }
    }
    return channels;
}

std::vector<float> constantScalesOf(Backend& backend, const Task& task, std::size_t memoryBytes,
                                    const RunControl& control) {
    const std::vector<int> scanned = channelsToScan(task);
    std::vector<float> scales(task.channels.size());
    for (std::size_t index = 0; index < scanned.size(); ++index) {
        scales[scanned[index]] =
            measureConstantScale(backend, task.channels[scanned[index]], task.fields, memoryBytes,
                                 partOf(control, index, scanned.size() + 1));
    }
    return scales;
}

} // namespace

Recipe recipeOf(const Conversion& conversion) {
    Recipe recipe{conversion.method, {}, conversion.mask};
    for (const ChannelInput& channel : conversion.channels) {
        recipe.steering.push_back(channel.steers ? std::optional(channel.thresholds) : std::nullopt);
        recipe.values.push_back({NoiseRule(channel.thresholds.ownNoise), conversion.quantize.value_or(0),
                                 conversion.keepsFractions});
    }
    return recipe;
}

void checkChannels(const Volumes& channels) {
    const Shape shape = channels.front()->shape();
    const auto [shortest, longest] = std::minmax({shape.z, shape.y, shape.x});
    if (shortest < 1 || longest > maxAxisLength) {
        throw InputError(fmt::format("the stack is {} voxels, but each axis must be from 1 to 65,535 long",
                                     shapeText(shape)));
    }
    for (const auto& channel : channels) {
        if (channel->shape() != shape || channel->type() != channels.front()->type()) {
            throw InputError("the channels differ in shape or type");
        }
    }
}

void checkConversion(const Conversion& conversion) {
    if (std::ranges::none_of(conversion.channels, &ChannelInput::steers)) {
        throw SettingsError("at least one channel must keep its detail");
    }
    checkChannels(taskOf(conversion).channels);
    const Shape shape = conversion.channels.front().volume->shape();
    if (conversion.mask && conversion.mask->shape() != shape) {
        throw InputError(fmt::format("the mask is {} voxels, but the stack is {}",
                                     shapeText(conversion.mask->shape()), shapeText(shape)));
    }
}

std::size_t leastMemoryBytes(const Backend& backend, const Conversion& conversion) {
    checkConversion(conversion);
    return plannerFor(backend, taskOf(conversion), conversion.memoryBytes).leastHostBytes();
}

PassPlan planPass(const Backend& backend, const Conversion& conversion) {
    checkConversion(conversion);
    return plannerFor(backend, taskOf(conversion), conversion.memoryBytes).fastestOrThrow();
}

ConversionResult convert(Backend& backend, const Conversion& conversion, const RunControl& control) {
    return convert(backend, conversion, planPass(backend, conversion), control);
}

ConversionResult convert(Backend& backend, const Conversion& conversion, const PassPlan& plan,
                         const RunControl& control) {
    const Task task = taskOf(conversion);
    const std::size_t scans = channelsToScan(task).size();
    const std::vector<float> scales = constantScalesOf(backend, task, conversion.memoryBytes, control);
    const Recipe& recipe = task.recipes.front();
    const VoxelType type = recipe.valueType(task.channels.front()->type());
    const auto channelCount = static_cast<int>(task.channels.size());
    const auto space = std::make_shared<SpoolSpace>(plan.spoolBytes, conversion.spillFolder);
    std::vector<std::shared_ptr<CellStore>> stores(task.kinds.size());
    std::ranges::generate(stores, [&] { return std::make_shared<CellStore>(space, type, channelCount); });

    StreamedPass streamed(backend, task, plan);
    if (conversion.staysOnCard && backend.isGpu()) {
        // Every voxel may become a particle, and the tree adds a third at most.
        const std::size_t mostBytes = task.channels.front()->shape().count() *
                                      (sizeof(std::uint16_t) + channelCount * bytesPerVoxel(type)) / 3 * 4;
        space->useCard(backend, std::min(mostBytes, backend.limits().deviceBytes / 4));
    }
    std::size_t slabBytes = 0;
    const double reads = streamed.run(scales, partOf(control, scans, scans + 1), [&] {
        const std::span<CellEmitter> emitters = streamed.countFinalRows(0);
        if (backend.isGpu()) {
            // While the card counts.
            space->prepare(2 * slabBytes);
        }
        std::vector<ValueSource> values;
        for (int channel = 0; channel < channelCount; ++channel) {
            values.push_back({&streamed.pass().values(channel), recipe.valueRule(channel)});
        }
        slabBytes = CellStore::append(backend, stores, emitters, values);
    });
    std::ranges::for_each(stores, &CellStore::seal);
    std::vector<NoiseCurve> noise;
    bool usesNoise = conversion.quantize.has_value();
    for (const ChannelInput& channel : conversion.channels) {
        noise.push_back(channel.thresholds.ownNoise);
        usesNoise = usesNoise || channel.thresholds.guard;
    }
    noise.resize(usesNoise ? noise.size() : 0);
    return {{task.channels.front()->shape(), type, channelCount, stores.front(),
             conversion.withTree ? stores.back() : nullptr, noise},
            reads + static_cast<double>(scans) / channelCount};
}

std::vector<std::uint64_t> countParticles(Backend& backend, const Volumes& channels,
                                          std::span<const Recipe> recipes, std::size_t memoryBytes,
                                          const RunControl& control) {
    const Task task{
        channels, {recipes.begin(), recipes.end()}, recipes.front().method.fields, {CellKind::Particle}};
    if (recipes.size() > 1 && !plannerFor(backend, task, memoryBytes).fastest()) {
        const std::size_t half = recipes.size() / 2;
        auto counts =
            countParticles(backend, channels, recipes.first(half), memoryBytes, partOf(control, 0, 2));
        const auto rest =
            countParticles(backend, channels, recipes.subspan(half), memoryBytes, partOf(control, 1, 2));
        counts.insert(counts.end(), rest.begin(), rest.end());
        return counts;
    }
    const std::size_t scans = channelsToScan(task).size();
    const std::vector<float> scales = constantScalesOf(backend, task, memoryBytes, control);
    std::vector<std::uint64_t> counts(recipes.size());
    StreamedPass streamed(backend, task, plannerFor(backend, task, memoryBytes).fastestOrLeast());
    streamed.run(scales, partOf(control, scans, scans + 1), [&] {
        for (std::size_t recipe = 0; recipe < counts.size(); ++recipe) {
            const std::vector<std::uint64_t> perLevel = streamed.countFinalRows(recipe).front().fetchTotals();
            counts[recipe] = std::accumulate(perLevel.begin(), perLevel.end(), counts[recipe]);
        }
    });
    return counts;
}

void scanFields(Backend& backend, const std::shared_ptr<const Volume>& volume,
                const FieldParameters& parameters, std::size_t memoryBytes, const RunControl& control,
                const std::function<void(const FieldStage& fields, const Box& cells)>& visit) {
    const Task task{{volume}, {}, parameters};
    StreamedPass streamed(backend, task, plannerFor(backend, task, memoryBytes).fastestOrLeast());
    streamed.run({0}, control, [&] {
        const FieldStage& fields = streamed.pass().fields(0);
        visit(fields, intersection(fields.lastCells(), cellsCovering(streamed.band(), 2)));
    });
}

bool hasConstantScale(Shape shape, const FieldParameters& parameters) {
    return FieldLayout(shape, parameters, cellsCovering(Box::whole(shape), 2)).scaleIsConstant;
}

float measureConstantScale(Backend& backend, const std::shared_ptr<const Volume>& volume,
                           const FieldParameters& parameters, std::size_t memoryBytes,
                           const RunControl& control) {
    const Shape grid = cellsCovering(Box::whole(volume->shape()), 2).shape();
    // Adding row by row within each plane makes the sum independent of bands and slabs.
    std::vector<double> planeSums(grid.z);
    float minimum = FLT_MAX;
    scanFields(
        backend, volume, parameters, memoryBytes, control, [&](const FieldStage& fields, const Box& cells) {
            if (cells.empty()) {
                return;
            }
            const GridView<float> intensity = fields.intensity().view<float>();
            const int rows = cells.y.size();
            std::vector<Moments> rowMoments(std::size_t{1} * cells.z.size() * rows);
            const BackendMemory moments = backend.allocate(std::span(rowMoments).size_bytes());
            const Box items{cells.z, {0, 1}, {0, rows}};
            const Grid minima(backend, items, maxAxisLength, sizeof(float), Grid::Rows::Packed);
            const StatisticsTask eachRow{
                {VoxelType::Float32, {rows, 1, grid.x}, intensity.rowStride, grid.x}, Batching::PerPlane, {}};
            for (int z = cells.z.begin; z < cells.z.end; ++z) {
                backend.run(MeasureValues{eachRow, intensity.row(z, cells.y.begin),
                                          reinterpret_cast<Moments*>(moments.get()) +
                                              std::ptrdiff_t{z - cells.z.begin} * rows});
            }
            backend.run(FindRowMinima{items, minima.view<float>(), intensity, cells});
            std::vector<float> rowMinima(rowMoments.size());
            backend.download(moments.get(), std::span(rowMoments).size_bytes(), rowMoments.data());
            minima.download(items, rowMinima.data());
            for (std::size_t row = 0; row < rowMoments.size(); ++row) {
                planeSums[cells.z.begin + row / rows] += rowMoments[row].sum;
                minimum = std::min(minimum, rowMinima[row]);
            }
        });
    const double mean =
        std::accumulate(planeSums.begin(), planeSums.end(), 0.0) / static_cast<double>(grid.count());
    return static_cast<float>(std::max(0.0, mean - minimum));
}

} // namespace apr
