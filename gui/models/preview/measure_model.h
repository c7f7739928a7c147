#pragma once

#include "gui/models/preview/measures.h"
#include "gui/models/preview/preview_model.h"

namespace apr::gui {

class SliceReader;

/// The line or box that the user has drawn, and what the original and the reconstruction hold there. The
/// shape follows the slice, channel and time in view.
class MeasureModel final : public QObject {
    Q_OBJECT

public:
    struct Result {
        MeasuredShape shape;
        /// Empty for an .apr file that is open without its original.
        std::optional<Measures> original;
        Measures reconstruction;
    };

    MeasureModel(const StackModel& stack, const ViewModel& view, PreviewModel& preview);

    [[nodiscard]] Tool tool() const { return m_tool; }
    /// Drops the shape.
    void setTool(Tool tool);
    /// Points are columns and rows, and are moved into the plane.
    void draw(Orientation orientation, QPoint from, QPoint to);
    /// Empty unless a pane shows the plane that it was drawn in.
    [[nodiscard]] std::optional<MeasuredShape> shape() const;

    /// An old one stays until the new one is in.
    [[nodiscard]] const std::optional<Result>& result() const { return m_result; }
    [[nodiscard]] bool isIdle() const;

Q_SIGNALS:
    void changed();
    void failed(const apr::Message& message);

private:
    void refresh();
    void request(const MeasuredShape& shape);

    const StackModel& m_stack;
    const ViewModel& m_view;
    PreviewModel& m_preview;
    Tool m_tool = Tool::None;
    std::optional<MeasuredShape> m_drawn;
    /// What was last asked for.
    std::optional<MeasuredShape> m_shape;
    PreviewInput m_input;
    bool m_isExact = false;
    std::optional<Result> m_result;
    /// For an .apr file. Only tasks on the worker's thread call it.
    std::shared_ptr<SliceReader> m_reader;
    TaskWorker m_worker;
};

} // namespace apr::gui
