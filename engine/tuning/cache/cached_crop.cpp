#include "engine/tuning/cache/cached_crop.h"

#include "engine/base/text.h"
#include "engine/compute/pipeline/cell_emitter.h"
#include "engine/compute/steps/step.h"

namespace apr {

namespace {

std::vector<std::shared_ptr<VoxelRing>> holdVoxels(Backend& backend, const Volumes& volumes,
                                                   const CropGeometry& geometry) {
    std::vector<std::shared_ptr<VoxelRing>> rings;
    for (const auto& volume : volumes) {
        rings.push_back(std::make_shared<VoxelRing>(backend, volume, geometry.heldVoxels(), maxAxisLength));
    }
    return rings;
}

} // namespace

CropMemory memoryOf(const StackInput& input, const CropGeometry& geometry) {
    TallyingBackend tally(input.backend());
    // All crops share one scratch buffer, so none is charged for it.
    const auto scratch = tally.allocateScratch(SIZE_MAX / 2);
    const std::size_t scratchBytes = tally.bytes();
    const LevelPlan plan = geometry.levelPlan(input.slabVoxels());
    Pass pass(tally, plan, input.volumes(), holdVoxels(tally, input.volumes(), geometry));
    pass.beginRegion(geometry.localRegion(), false);
    // The structure on screen, and that of a trial.
    const Recipe usual{
        {}, std::vector(input.channelCount(), std::optional(Thresholds{.guard = defaultGuard})), {}};
    std::array structures{StructureStage(tally, plan, usual), StructureStage(tally, plan, usual)};
    PassGoal goal{.values = chosenOrAll({}, input.channelCount(), "channel", "")};
    for (StructureStage& structure : structures) {
        structure.beginRegion(geometry.localRegion());
        goal.structures.push_back(&structure);
    }
    pass.prepare(goal);
    const std::size_t peak = tally.bytes();
    pass.run(goal, {});
    return {tally.bytes() - scratchBytes, peak - tally.bytes()};
}

CachedCrop::CachedCrop(StackInput& input, const CropGeometry& geometry, Volumes copies, CachedCrop* whole)
    : m_input(input), m_geometry(geometry), m_copies(std::move(copies)), m_whole(whole) {}

Pass& CachedCrop::pass() {
    if (!m_pass) {
        Volumes volumes = std::exchange(m_copies, {});
        for (auto channel = std::ssize(volumes); channel < m_input.channelCount(); ++channel) {
            volumes.push_back(cropVolume(m_input.volumes()[channel], m_geometry.crop));
        }
        m_voxels =
            m_whole != nullptr ? m_whole->m_voxels : holdVoxels(m_input.backend(), volumes, m_geometry);
        m_pass.emplace(m_input.backend(), m_geometry.levelPlan(m_input.slabVoxels()), volumes, m_voxels);
        m_pass->beginRegion(m_geometry.localRegion(), m_geometry.kind != CropGeometry::Kind::Tile);
    }
    return *m_pass;
}

void CachedCrop::reach(PassGoal goal, const RunControl& control, const std::function<void()>& afterSlab) {
    goal.constantScale = [&](int channel) {
        return m_input.constantScale(channel, goal.fieldParameters, control);
    };
    goal.maskCrop = m_geometry.crop;
    if (m_geometry.kind != CropGeometry::Kind::Sample && !m_input.backend().isGpu() &&
        m_input.smoothedParts) {
        goal.shortcut = [this](int channel) {
            return [this, channel](const FieldStage& stage, const Box& segments) {
                return takeSmoothed(m_input.smoothedParts(channel, stage.layout().parameters), m_geometry,
                                    stage, segments);
            };
        };
    }
    pass().run(goal, control, afterSlab);
    for (int channel = 0; channel < m_input.channelCount(); ++channel) {
        if (m_geometry.kind == CropGeometry::Kind::Whole && !m_input.backend().isGpu() &&
            hasVoxels(channel)) {
            m_input.readFromCopy(channel, m_voxels[channel]->grid().view<std::byte>());
        }
    }
}

std::optional<SmoothedPart> CachedCrop::smoothedPart(int channel, const FieldParameters& parameters) const {
    const FieldStage* stage = m_pass ? m_pass->findFields(channel, parameters) : nullptr;
    return stage != nullptr ? std::optional(SmoothedPart{m_geometry, stage}) : std::nullopt;
}

const VoxelRing& CachedCrop::voxels(int channel, const RunControl& control) {
    reach({.voxels = {channel}}, {control.stop, {}});
    return *m_voxels[channel];
}

const ValueStage& CachedCrop::values(int channel, const RunControl& control) {
    if (m_whole != nullptr) {
        return m_whole->values(channel, control);
    }
    reach({.values = {channel}}, {control.stop, {}});
    return m_pass->values(channel);
}

const FieldStage& CachedCrop::fields(int channel, const FieldParameters& parameters,
                                     const RunControl& control) {
    reach({.fields = {channel}, .fieldParameters = parameters}, control);
    return m_pass->fields(channel);
}

std::shared_ptr<const CropStructure> CachedCrop::structure(const Recipe& recipe, const RunControl& control) {
    for (const auto& known : m_structures) {
        if (known->stage.recipe() == recipe) {
            return known;
        }
    }
    std::erase_if(m_structures, [&](const auto& known) { return known->stage.recipe() != m_pinned; });
    const auto built = std::make_shared<CropStructure>(
        CropStructure{{m_input.backend(), m_geometry.levelPlan(m_input.slabVoxels()), recipe}, {}, {}});
    built->stage.beginRegion(m_geometry.localRegion());
    reach({.fieldParameters = recipe.method.fields, .structures = {&built->stage}, .mask = recipe.mask},
          control);
    built->particleRows = built->stage.takeFinalRows(CellKind::Particle);
    built->treeRows = built->stage.takeFinalRows(CellKind::Tree);
    return m_structures.emplace_back(built);
}

std::vector<double> CachedCrop::particlesPerLevel(const Recipe& recipe, const RunControl& control) {
    const auto built = structure(recipe, control);
    const LevelPlan plan = m_geometry.levelPlan();
    const Box region = relativeTo(m_geometry.region, m_geometry.crop);
    const double regionShare =
        static_cast<double>(region.shape().count()) / static_cast<double>(m_geometry.crop.shape().count());
    std::vector<CellRows> parts;
    std::vector<double> weights;
    std::int64_t rowCount = 0;
    const auto add = [&](CellRows rows, const Box& cells, double weight) {
        rows.box = cells;
        parts.push_back(rows);
        weights.push_back(weight);
        rowCount += rows.rowCount();
    };
    for (const CellRows& rows : built->particleRows) {
        const Box cells = cellsCovering(region, plan.levels.cellSide(rows.level));
        if (rows.level < plan.keptLevel) {
            // These cells straddle the region's faces.
            add(rows, rows.box, regionShare);
            continue;
        }
        // Rows are counted from their first column, so the left margin is taken off again.
        add(rows, {cells.z, cells.y, {0, cells.x.end}}, 1);
        if (cells.x.begin > 0) {
            add(rows, {cells.z, cells.y, {0, cells.x.begin}}, -1);
        }
    }
    CellEmitter emitter(m_input.backend(), rowCount, 1, m_input.type());
    emitter.count(parts);
    const std::vector<std::uint64_t> totals = emitter.fetchTotals();
    const int finest = Levels(m_input.shape()).finest();
    std::vector<double> counts(finest + 1);
    for (std::size_t index = 0; index < parts.size(); ++index) {
        counts[parts[index].level + finest - plan.levels.finest()] +=
            weights[index] * static_cast<double>(totals[index]);
    }
    return counts;
}

template <class Voxel>
ParticleLookup<Voxel> CachedCrop::lookup(const CropStructure& built, const ValueStage* sums,
                                         const ValueRule& rule) const {
    const LevelPlan plan = m_geometry.levelPlan();
    const int finest = plan.levels.finest();
    const int coarsest = std::max(1, m_geometry.kind == CropGeometry::Kind::Tile ? plan.keptLevel : 0);
    ParticleLookup<Voxel> particles{finest - coarsest};
    for (int level = coarsest; level <= finest; ++level) {
        if (level < finest) {
            particles.split[finest - level] = built.stage.split(level).view<CellWord>();
        }
        if (sums != nullptr) {
            particles.voxels = sums->valuesOf<Voxel>(level, rule);
            particles.sums[finest - level] = particles.voxels.sums;
        }
    }
    return particles;
}

void CachedCrop::pickParticles(const LatticeRequest& local, const Recipe& recipe, const RunControl& control) {
    const auto built = structure(recipe, control);
    const ValueStage* sums = local.quantity == Quantity::Value ? &values(local.channel, control) : nullptr;
    const Lattice& lattice = local.lattice;
    const auto along = [&](const LatticeAxis& axis) {
        return local.peaks ? std::min(axis.step, segmentLength) : 1;
    };
    visitVoxelType(m_input.type(), [&]<class Voxel>(Voxel) {
        m_input.backend().run(
            PickParticles<Voxel>{{lattice, m_input.scratch(lattice.shape().count())},
                                 sums != nullptr,
                                 {along(lattice.z), along(lattice.y), along(lattice.x)},
                                 lookup<Voxel>(*built, sums, recipe.valueRule(local.channel))});
    });
}

void CachedCrop::findLosses(int channel, const Recipe& recipe, const GuardSettings& settings,
                            const LossRule& rule, const RunControl& control,
                            const std::function<void(Shape corner, const BlockLoss&)>& visit) {
    constexpr int side = LossRule::blockSide;
    const LevelPlan plan = m_geometry.levelPlan(m_input.slabVoxels());
    if (plan.levels.finest() <= 2) {
        return;
    }
    const auto built = structure(recipe, {control.stop, {}});
    const ValueStage& sums = values(channel, control);
    const Grid found(m_input.backend(), cellsCovering(m_geometry.localRegion(), side),
                     (plan.slabPlanes + LimitStage::lagVoxels) / side, sizeof(BlockLoss), Grid::Rows::Packed);
    std::vector<BlockLoss> losses;
    reach({.limits = {{channel, settings}}, .mask = recipe.mask}, control, [&] {
        if (m_pass->limits(channel).lastCells().empty()) {
            return;
        }
        const Box blocks = cellsCovering(m_pass->limits(channel).lastCells(), side / 2);
        visitVoxelType(m_input.type(), [&]<class Voxel>(Voxel) {
            m_input.backend().run(FindLosses<Voxel>{blocks, found.view<BlockLoss>(),
                                                    m_pass->limits(channel).limits(), rule,
                                                    lookup<Voxel>(*built, &sums, recipe.valueRule(channel))});
        });
        losses.resize(blocks.shape().count());
        found.download(blocks, losses.data());
        for (int index = 0; index < std::ssize(losses); ++index) {
            if (const int row = index / blocks.x.end; losses[index].excess != 0) {
                visit({side * (blocks.z.begin + row / blocks.y.size()),
                       side * (blocks.y.begin + row % blocks.y.size()), side * (index % blocks.x.end)},
                      losses[index]);
            }
        }
    });
}

std::vector<float> CachedCrop::valuesAt(const LatticeRequest& request, const Recipe& recipe,
                                        const RunControl& control) {
    LatticeRequest local = request;
    local.lattice = request.lattice.relativeTo(m_geometry.crop);
    std::vector<float> values(local.lattice.shape().count());
    const auto pickGrid = [&]<class Item>(const Grid& grid, int shift, Item) {
        m_input.backend().run(
            PickGrid<Item>{{local.lattice, m_input.scratch(values.size())}, grid.view<Item>(), shift});
    };
    if (request.quantity == Quantity::Voxel) {
        const Grid& voxels = this->voxels(request.channel, control).grid();
        visitVoxelType(m_input.type(), [&](auto voxel) { pickGrid(voxels, 0, voxel); });
    } else if (request.quantity == Quantity::Level || request.quantity == Quantity::Value) {
        pickParticles(local, recipe, control);
    } else {
        const FieldStage& fields = this->fields(request.channel, recipe.method.fields, control);
        pickGrid(request.quantity == Quantity::Gradient    ? fields.gradient()
                 : request.quantity == Quantity::Intensity ? fields.intensity()
                                                           : fields.scale(),
                 1, float{});
    }
    m_input.backend().download(m_input.scratch(values.size()), values.size() * sizeof(float), values.data());
    if (request.quantity == Quantity::Level) {
        const auto finest = static_cast<float>(Levels(m_input.shape()).finest());
        std::ranges::transform(values, values.begin(), [finest](float shift) { return finest - shift; });
    }
    return values;
}

} // namespace apr
