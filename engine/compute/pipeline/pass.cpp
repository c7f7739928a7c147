#include "engine/compute/pipeline/pass.h"

namespace apr {

Pass::Pass(Backend& backend, const LevelPlan& plan, std::vector<std::shared_ptr<const Volume>> channels,
           const std::vector<std::shared_ptr<VoxelRing>>& held)
    : m_backend(backend), m_plan(plan), m_channels(channels.size()) {
    for (std::size_t index = 0; index < channels.size(); ++index) {
        m_channels[index].volume = std::move(channels[index]);
        m_channels[index].held = held.empty() ? nullptr : held[index];
    }
}

void Pass::beginRegion(const Box& region, bool isLast) {
    m_region = region;
    m_isLast = isLast;
    m_rowsRead = 0;
    m_mask.reset();
    for (Channel& channel : m_channels) {
        channel.fields.reset();
        channel.passing.reset();
    }
}

const FieldStage* Pass::findFields(int channel, const FieldParameters& parameters) const {
    const std::optional<FieldStage>& fields = m_channels[channel].fields;
    return fields && fields->layout().parameters == parameters ? &*fields : nullptr;
}

bool Pass::hasFields(int channel, const FieldParameters& parameters) const {
    const FieldStage* fields = findFields(channel, parameters);
    return fields != nullptr && fields->finished();
}

/// A region that is both the first and the last stands for the volume, whose kept levels need every cell.
Box Pass::coveredRegion() const {
    return m_plan.keepsAll && m_isLast ? Box::whole(m_plan.levels.voxels()) : m_region;
}

void Pass::addValues(Channel& channel) {
    const Box region = coveredRegion();
    if (!channel.values) {
        channel.values.emplace(m_backend, m_plan, channel.volume->type());
    }
    ValueStage& values = *channel.values;
    if (values.region() != region) {
        values.beginRegion(region, m_isLast);
    }
    if (!values.planesLeft().empty()) {
        m_readers.push_back({&channel, ValueStage::halo, region, values.planesLeft(),
                             std::bind_front(&ValueStage::advance, &values)});
    }
}

void Pass::addFields(int index, const PassGoal& goal) {
    Channel& channel = m_channels[index];
    if (findFields(index, goal.fieldParameters) == nullptr) {
        const FieldLayout layout(m_plan.levels.voxels(), goal.fieldParameters,
                                 cellsCovering(m_plan.neighbourhood(m_region), 2));
        const float scale = layout.scaleIsConstant && goal.constantScale ? goal.constantScale(index) : 0;
        channel.fields.emplace(m_backend, layout, m_plan.slabPlanes, m_plan.keepsAll, m_plan.keepsMeans,
                               scale);
    }
    FieldStage& fields = *channel.fields;
    if (!fields.finished()) {
        const FieldLayout& layout = fields.layout();
        const SmoothingShortcut shortcut = goal.shortcut ? goal.shortcut(index) : nullptr;
        m_readers.push_back({&channel, layout.halo(), layout.voxels, fields.planesLeft(),
                             [&fields, shortcut](const VoxelRing& voxels, int end) {
                                 fields.advance(voxels, end, shortcut);
                             }});
    }
}

void Pass::addGuards(int index, const PassGoal& goal) {
    Channel& channel = m_channels[index];
    std::vector<GuardSettings> wanted;
    for (const StructureStage* structure : goal.structures) {
        if (const auto settings = structure->recipe().guardOf(index);
            settings && m_plan.levels.finest() > 2) {
            wanted.push_back(*settings);
        }
    }
    channel.guards.remove_if(
        [&](const GuardStage& guard) { return std::ranges::count(wanted, guard.settings()) == 0; });
    for (const GuardSettings& settings : wanted) {
        if (std::ranges::count(channel.guards, settings, &GuardStage::settings) == 0) {
            channel.guards.emplace_back(m_backend, m_plan, settings);
        }
    }
    for (GuardStage& guard : channel.guards) {
        if (guard.region() != coveredRegion()) {
            guard.beginRegion(coveredRegion(), m_isLast);
        }
        if (!guard.finished()) {
            m_readers.push_back(
                {&channel, LimitStage::halo, guard.cellLimits().voxels(), guard.cellLimits().planesLeft(),
                 [this, &guard](const VoxelRing& voxels, int end) { guard.advance(voxels, mask(), end); }});
        }
    }
}

void Pass::addLimits(Channel& channel, const GuardSettings& settings) {
    LimitStage& limits = channel.limits.emplace(m_backend, m_plan.levels.voxels(), settings,
                                                cellsCovering(m_region, 2), m_plan.slabPlanes);
    channel.limitReader = m_readers.size();
    m_readers.push_back(
        {&channel,
         {LimitStage::halo.ahead, LimitStage::lagVoxels},
         limits.voxels(),
         limits.planesLeft(),
         [this, &limits](const VoxelRing& voxels, int end) { limits.advance(voxels, mask(), end); }});
}

void Pass::addMask(const PassGoal& goal) {
    const std::shared_ptr<const Volume>& mask = goal.mask;
    if (std::exchange(m_maskVolume, mask) != mask) {
        m_mask.reset();
        for (Channel& channel : m_channels) {
            channel.guards.clear();
        }
    }
    if (mask && !m_mask) {
        const int planes = VoxelRing::planesFor(m_backend, m_plan.slabPlanes, StructureStage::maskHalo);
        m_mask.emplace(m_backend, asByteMask(goal.maskCrop ? cropVolume(mask, *goal.maskCrop) : mask),
                       m_plan.neighbourhood(coveredRegion()), m_plan.keepsAll ? maxAxisLength : planes);
    }
}

void Pass::giveRings(Channel& channel) {
    std::vector<Reader*> passing;
    Box voxels;
    Halo halo;
    for (Reader& reader : m_readers) {
        if (reader.channel != &channel) {
            continue;
        }
        if (channel.held && intersection(reader.voxels, channel.held->grid().box()) == reader.voxels) {
            reader.ring = channel.held.get();
        } else {
            voxels = passing.empty() ? reader.voxels : hull(voxels, reader.voxels);
            halo = {std::max(halo.ahead, reader.halo.ahead), std::max(halo.behind, reader.halo.behind)};
            passing.push_back(&reader);
        }
    }
    channel.passing.reset();
    if (!passing.empty()) {
        channel.passing.emplace(m_backend, channel.volume, voxels,
                                VoxelRing::planesFor(m_backend, m_plan.slabPlanes, halo));
        m_rowsRead = std::max(m_rowsRead, voxels.y.size());
    }
    for (Reader* reader : passing) {
        reader->ring = &*channel.passing;
    }
}

void Pass::prepare(const PassGoal& goal) {
    m_readers.clear();
    for (Channel& channel : m_channels) {
        channel.limits.reset();
    }
    if (!goal.structures.empty() || !goal.limits.empty()) {
        addMask(goal);
    }
    for (int index = 0; index < std::ssize(m_channels); ++index) {
        Channel& channel = m_channels[index];
        const auto isAmong = [index](const std::vector<int>& wanted) {
            return std::ranges::count(wanted, index) > 0;
        };
        const auto readsFields = [index](const StructureStage* structure) {
            return structure->recipe().needsFields(index);
        };
        if (isAmong(goal.voxels) && !channel.held->complete()) {
            const Box& box = channel.held->grid().box();
            m_readers.push_back({&channel, {}, box, box.z, [](const VoxelRing&, int) {}});
        }
        if (isAmong(goal.fields) || std::ranges::any_of(goal.structures, readsFields)) {
            addFields(index, goal);
        }
        if (isAmong(goal.values)) {
            addValues(channel);
        }
        if (!goal.structures.empty()) {
            addGuards(index, goal);
        }
        if (goal.limits.contains(index)) {
            addLimits(channel, goal.limits.at(index));
        }
        giveRings(channel);
    }
}

void Pass::load(int planeEnd) {
    std::map<int, std::vector<VoxelRing*>, std::greater<>> byHalo;
    for (const Reader& reader : m_readers) {
        if (std::vector<VoxelRing*>& rings = byHalo[reader.halo.ahead];
            rings.empty() || rings.back() != reader.ring) {
            rings.push_back(reader.ring);
        }
    }
    for (const auto& [ahead, rings] : byHalo) {
        for (VoxelRing* ring : rings) {
            ring->loadTo(planeEnd + ahead, rings);
        }
    }
    if (m_mask) {
        // Fields from an earlier run let a structure go further than the slab.
        m_mask->loadTo(m_plan.keepsAll ? maxAxisLength : planeEnd);
    }
}

StructureInputs Pass::inputsOf(const StructureStage& structure) const {
    StructureInputs inputs{{}, {}, mask()};
    for (std::size_t index = 0; index < m_channels.size(); ++index) {
        const Channel& channel = m_channels[index];
        inputs.fields.push_back(structure.recipe().needsFields(index) ? &*channel.fields : nullptr);
        for (const GuardStage& guard : channel.guards) {
            if (guard.settings() == structure.recipe().guardOf(index)) {
                inputs.guards.push_back(&guard);
            }
        }
    }
    return inputs;
}

void Pass::run(const PassGoal& goal, const RunControl& control, const std::function<void()>& afterSlab) {
    prepare(goal);
    if (m_readers.empty() && goal.structures.empty()) {
        return;
    }
    Range planes = m_readers.empty() ? Range{0, 1} : m_readers.front().planes;
    for (const Reader& reader : m_readers) {
        planes = hull(planes, reader.planes);
    }
    const Backend::WorkScope scope(m_backend, control.stop);
    const auto handOver = [&] {
        if (afterSlab) {
            afterSlab();
        }
        m_backend.finish();
    };
    const int slab = m_plan.slabPlanes;
    for (int planeEnd = planes.begin / slab * slab + slab; planeEnd - slab < planes.end; planeEnd += slab) {
        load(planeEnd);
        m_backend.awaitLoads();
        for (const Reader& reader : m_readers) {
            reader.advance(*reader.ring, planeEnd);
        }
        for (StructureStage* structure : goal.structures) {
            structure->advance(inputsOf(*structure));
        }
        if (m_backend.isGpu()) {
            // While the card works on this slab.
            load(planeEnd + slab);
        }
        handOver();
        control.advance(std::min(1.0, static_cast<double>(planeEnd - planes.begin) / planes.size()));
    }
    if (m_isLast && !goal.structures.empty()) {
        for (StructureStage* structure : goal.structures) {
            structure->finish(inputsOf(*structure));
        }
        handOver();
    }
    for (Channel& channel : m_channels) {
        channel.limits.reset();
        channel.passing.reset();
    }
}

} // namespace apr
