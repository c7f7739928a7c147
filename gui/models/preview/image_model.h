#pragma once

#include "gui/models/display_model.h"
#include "gui/models/preview/slices.h"

namespace apr::gui {

class SliceReader;

/// Reads what is in view straight from the file: a stack's Original, or an .apr file's Reconstruction and
/// Levels, with Original and Error if its source is open too. It has its own thread, so the image never waits
/// for a preview.
class ImageModel final : public QObject {
    Q_OBJECT

public:
    ImageModel(const StackModel& stack, const ViewModel& view, DisplayModel& display);

    /// The layer that holds the image itself.
    [[nodiscard]] Layer imageLayer() const;
    /// Holds the last few planes too, so that a preview which lags behind still finds its image.
    [[nodiscard]] const Slices& slices() const { return m_slices; }
    /// Of an .apr file's channel and time point in view; empty until they are read.
    [[nodiscard]] const std::vector<std::uint64_t>& particlesPerLevel() const { return m_particlesPerLevel; }
    [[nodiscard]] bool isIdle() const { return m_worker.isIdle(); }

Q_SIGNALS:
    void slicesChanged();
    void failed(const apr::Message& message);

private:
    void startNewStack();
    [[nodiscard]] std::vector<SliceRequest> wantedSlices() const;
    void refresh();
    void receive(const Slices& slices);

    const StackModel& m_stack;
    const ViewModel& m_view;
    DisplayModel& m_display;
    std::vector<SliceRequest> m_requests;
    Slices m_slices;
    std::vector<std::uint64_t> m_particlesPerLevel;
    /// Only tasks on the worker's thread call the reader.
    std::shared_ptr<SliceReader> m_reader;
    TaskWorker m_worker;
};

} // namespace apr::gui
