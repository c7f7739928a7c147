#pragma once

#include "gui/models/preview/preview_model.h"

namespace apr {
struct VerifyReport;
}

namespace apr::gui {

/// Where the current settings would lose something that stands out from the noise, in each converted channel
/// of the time point in view. It also brings such places into view. Channels and voxels are the source's.
/// An .apr file records only how many places it lost, so they are found by comparing it with its source.
class LostPlacesModel final : public QObject {
    Q_OBJECT

public:
    LostPlacesModel(const StackModel& stack, ViewModel& view, PreviewModel& preview);

    /// By channel. It is empty from any change of the settings until all channels have been searched again.
    [[nodiscard]] const std::map<int, LostPlaces>& channels() const { return m_channels; }
    /// Null if the channel is not among channels().
    [[nodiscard]] const LostPlaces* of(int channel) const;
    [[nodiscard]] bool isSearching() const;

    [[nodiscard]] bool canStep() const;
    /// Shows the next (1) or the previous (−1) place of the channel in view, starting from the worst. If
    /// that channel loses nothing, it goes to the first one that does.
    void step(int direction);
    /// The index in LostPlaces::worst of the place that the view shows, if step() took it there.
    [[nodiscard]] std::optional<int> shownIndex() const;

    /// Shows the voxel that loses most among the 2×2×2 from `first` on. `loss` is negative if they are stored
    /// too dark; with 0, `first` itself is shown.
    void show(int channel, int time, const Voxel& first, double loss);
    [[nodiscard]] bool isIdle() const { return m_reader.isIdle() && m_verifier.isIdle(); }

Q_SIGNALS:
    void changed();
    void failed(const apr::Message& message);

private:
    struct Stop {
        int channel = 0;
        int index = 0;
    };

    void dropIfStale();
    void search();
    /// For an .apr file, whenever another time point comes into view.
    void followFile();
    void takeFromReport();

    const StackModel& m_stack;
    ViewModel& m_view;
    PreviewModel& m_preview;
    /// What `m_channels` is for.
    PreviewInput m_input;
    std::map<int, LostPlaces> m_channels;
    std::optional<Stop> m_stop;
    /// The time point in view and its .apr file, and what verification found in that.
    std::optional<int> m_fileTime;
    std::filesystem::path m_file;
    std::shared_ptr<const VerifyReport> m_report;
    TaskWorker m_reader;
    TaskWorker m_verifier;
};

} // namespace apr::gui
