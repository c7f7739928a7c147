#pragma once

#include "engine/base/run_control.h"
#include "engine/compute/pipeline/structure_stage.h"
#include "engine/compute/pipeline/value_stage.h"

#include <list>
#include <optional>

namespace apr {

/// What a run of a Pass must bring about. Channels are positions in the pass's list.
struct PassGoal {
    /// Channels whose held voxels, whose sums and whose fields are wanted for their own sake.
    std::vector<int> voxels = {};
    std::vector<int> values = {};
    std::vector<int> fields = {};
    FieldParameters fieldParameters = {};
    /// They have begun the pass's region, and their recipes have `fieldParameters` and `mask`. The pass
    /// adds the stages that they read.
    std::vector<StructureStage*> structures = {};
    /// Channels whose limits are wanted after each slab, for the cells of the region.
    std::map<int, GuardSettings> limits = {};
    /// Optional, of any type.
    std::shared_ptr<const Volume> mask = {};
    /// Where the pass's volume lies in the mask, if it is only a part of it.
    std::optional<Box> maskCrop = {};
    /// Gives a channel's scale where that is one number for the whole volume. Without it that scale is 0.
    std::function<float(int channel)> constantScale = {};
    /// Optional; gives a channel's.
    std::function<SmoothingShortcut(int channel)> shortcut = {};
};

/// The one place where the stages of the method are wired together. It moves a region through them slab by
/// slab, and loads the voxels that their halos need. Conversions and counts stream through it, and the
/// preview's cache lets it keep everything; they take the results after each slab.
class Pass {
public:
    /// `held` is empty, or has for each channel a ring that keeps all planes of its box. A stage that needs
    /// more than that box reads the voxels again, through a ring that lasts for one run.
    Pass(Backend& backend, const LevelPlan& plan, std::vector<std::shared_ptr<const Volume>> channels,
         const std::vector<std::shared_ptr<VoxelRing>>& held = {});

    /// Starts on a box of voxels, of full width. The run on the last region also finishes the kept levels.
    void beginRegion(const Box& region, bool isLast);
    /// Allocates all that run() would, and computes nothing.
    void prepare(const PassGoal& goal);
    /// Computes what is missing of `goal`. After Cancelled it resumes, but the structures must be new.
    void run(const PassGoal& goal, const RunControl& control, const std::function<void()>& afterSlab = {});

    /// Null unless a goal has asked for them. They may be unfinished.
    [[nodiscard]] const FieldStage* findFields(int channel, const FieldParameters& parameters) const;
    [[nodiscard]] bool hasFields(int channel, const FieldParameters& parameters) const;
    /// These two are valid once a goal has asked for them.
    [[nodiscard]] const FieldStage& fields(int channel) const { return *m_channels[channel].fields; }
    [[nodiscard]] const ValueStage& values(int channel) const { return *m_channels[channel].values; }
    /// These two are valid during a run that asks for limits. The voxels are those of the limits' last cells.
    [[nodiscard]] const VoxelRing& limitedVoxels(int channel) const {
        return *m_readers[m_channels[channel].limitReader].ring;
    }
    [[nodiscard]] const LimitStage& limits(int channel) const { return *m_channels[channel].limits; }
    /// The most rows that it has read of a channel for this region, halos included.
    [[nodiscard]] int rowsRead() const { return m_rowsRead; }

private:
    struct Channel {
        std::shared_ptr<const Volume> volume;
        std::shared_ptr<VoxelRing> held;
        std::optional<VoxelRing> passing;
        std::optional<ValueStage> values;
        std::optional<FieldStage> fields;
        /// One for each different guard among the structures of the last goal that had any.
        std::list<GuardStage> guards;
        std::optional<LimitStage> limits;
        std::size_t limitReader = 0;
    };

    /// A stage that reads voxels, and has work left in this run.
    struct Reader {
        Channel* channel;
        Halo halo;
        /// All the voxels that it reads, and the planes that it has yet to work on.
        Box voxels;
        Range planes;
        std::function<void(const VoxelRing& voxels, int planeEnd)> advance;
        VoxelRing* ring = nullptr;
    };

    [[nodiscard]] Box coveredRegion() const;
    [[nodiscard]] const VoxelRing* mask() const { return m_mask ? &*m_mask : nullptr; }
    void addValues(Channel& channel);
    void addGuards(int index, const PassGoal& goal);
    void addLimits(Channel& channel, const GuardSettings& settings);
    void addFields(int index, const PassGoal& goal);
    void addMask(const PassGoal& goal);
    void giveRings(Channel& channel);
    void load(int planeEnd);
    [[nodiscard]] StructureInputs inputsOf(const StructureStage& structure) const;

    Backend& m_backend;
    LevelPlan m_plan;
    std::vector<Channel> m_channels;
    Box m_region;
    bool m_isLast = false;
    std::vector<Reader> m_readers;
    std::shared_ptr<const Volume> m_maskVolume;
    std::optional<VoxelRing> m_mask;
    int m_rowsRead = 0;
};

} // namespace apr
