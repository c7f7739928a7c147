#pragma once

#include "engine/formats/export/export.h"

namespace apr {

/// The part of a file that a request chooses, in the mode and at the downsampling that it asks for.
class ChosenImage final : public ImageSource {
public:
    /// Where its voxels lie along one axis, in the file's voxels.
    struct Placement {
        double firstCentre = 0;
        int step = 1;
    };

    /// `file` must outlive it. Reads throw Cancelled after a `stop`. Throws SettingsError.
    ChosenImage(const AprImage& file, ExportRequest request, std::stop_token stop = {});

    [[nodiscard]] const SourceDescription& description() const override { return m_description; }
    [[nodiscard]] std::shared_ptr<const Volume> volume(int channel, int time) const override;

    [[nodiscard]] const AprImage& file() const { return m_file; }
    /// With its channels and time points spelled out.
    [[nodiscard]] const ExportRequest& request() const { return m_request; }
    /// In the file's voxels.
    [[nodiscard]] const Box& region() const { return m_region; }
    /// Axis 0 is z.
    [[nodiscard]] Placement placement(int axis) const;

    /// The same choice, downsampled by a further power of two.
    [[nodiscard]] ChosenImage coarser(int factor) const;

private:
    void describe();

    const AprImage& m_file;
    ExportRequest m_request;
    std::stop_token m_stop;
    Box m_region;
    /// The region on the downsampled grid.
    Box m_cells;
    SourceDescription m_description;
};

} // namespace apr
