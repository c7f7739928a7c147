#include "engine/tuning/cache/cached_crop.h"

#include "engine/base/volume.h"
#include "engine/compute/pipeline/cell_emitter.h"
#include "engine/compute/steps/step.h"

namespace apr {

CachedCrop::CachedCrop(StackInput& input, const CropGeometry& geometry,
                       const std::vector<CropChannel::Supply>& supplies)
    : m_input(input), m_geometry(geometry) {
    for (int channel = 0; channel < input.channelCount(); ++channel) {
        m_channels.emplace_back(input, channel, geometry,
                                supplies.empty() ? CropChannel::Supply() : supplies[channel]);
    }
}

const VoxelRing* CachedCrop::mask(const Recipe& recipe, const RunControl& control) {
    if (recipe.mask != m_maskSource) {
        m_mask.reset();
        m_maskSource = recipe.mask;
    }
    if (m_maskSource && !m_mask) {
        m_mask.emplace(m_input.backend(), asByteMask(cropVolume(m_maskSource, m_geometry.crop)),
                       m_geometry.levelPlan().neighbourhood(m_geometry.localRegion()), maxAxisLength);
    }
    return m_mask ? &m_mask->loadTo(maxAxisLength, control) : nullptr;
}

std::shared_ptr<CropStructure> CachedCrop::buildStructure(const Recipe& recipe, const RunControl& control) {
    std::vector<SteeringFields> steering;
    for (std::size_t index = 0; index < m_channels.size(); ++index) {
        if (recipe.steering[index]) {
            const RunControl part = partOf(control, index, m_channels.size());
            steering.push_back(
                {&m_channels[index].fields(recipe.method.fields, part), *recipe.steering[index]});
        }
    }
    const VoxelRing* maskVoxels = mask(recipe, control);
    Backend& backend = m_input.backend();
    const Backend::WorkScope scope(backend, control.stop);
    auto built = std::make_shared<CropStructure>(
        CropStructure{recipe, StructureStage(backend, m_geometry.levelPlan(), recipe.method), {}, {}});
    built->stage.advance(built->stage.beginRegion(m_geometry.localRegion()), steering, maskVoxels);
    if (m_geometry.kind != CropGeometry::Kind::Tile) {
        built->stage.finish();
    }
    built->particleRows = built->stage.takeFinalRows(CellKind::Particle);
    built->treeRows = built->stage.takeFinalRows(CellKind::Tree);
    backend.finish();
    return built;
}

std::shared_ptr<const CropStructure> CachedCrop::structure(const Recipe& recipe, const RunControl& control) {
    for (const auto& known : m_structures) {
        if (known->recipe == recipe) {
            return known;
        }
    }
    std::erase_if(m_structures, [&](const auto& known) { return known->recipe != m_pinned; });
    return m_structures.emplace_back(buildStructure(recipe, control));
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

void CachedCrop::pickParticles(const LatticeRequest& local, const Recipe& recipe, const RunControl& control) {
    const auto built = structure(recipe, control);
    const ValueStage* values =
        local.quantity == Quantity::Value ? &channel(local.channel).values(control) : nullptr;
    const LevelPlan plan = m_geometry.levelPlan();
    const int finest = plan.levels.finest();
    const int coarsest = std::max(1, m_geometry.kind == CropGeometry::Kind::Tile ? plan.keptLevel : 0);
    const Lattice& lattice = local.lattice;
    const auto along = [&](const LatticeAxis& axis) {
        return local.peaks ? std::min(axis.step, segmentLength) : 1;
    };
    const Shape reach{along(lattice.z), along(lattice.y), along(lattice.x)};
    visitVoxelType(m_input.type(), [&]<class Voxel>(Voxel) {
        PickParticles<Voxel> step{
            {lattice, m_input.scratch(lattice.shape().count())}, values != nullptr, reach, finest - coarsest};
        for (int level = coarsest; level <= finest; ++level) {
            if (level < finest) {
                step.split[finest - level] = built->stage.split(level).view<CellWord>();
            }
            if (values != nullptr) {
                step.voxels = values->valuesOf<Voxel>(level);
                step.sums[finest - level] = step.voxels.sums;
            }
        }
        m_input.backend().run(step);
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
        const Grid& voxels = channel(request.channel).voxels(control).grid();
        visitVoxelType(m_input.type(), [&](auto voxel) { pickGrid(voxels, 0, voxel); });
    } else if (request.quantity == Quantity::Level || request.quantity == Quantity::Value) {
        pickParticles(local, recipe, control);
    } else {
        const FieldStage& fields = channel(request.channel).fields(recipe.method.fields, control);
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
