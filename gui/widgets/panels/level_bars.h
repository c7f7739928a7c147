#pragma once

#include <QWidget>

namespace apr::gui {

/// A bar for the particles of each cell size, in the colours of the level view.
class LevelBars final : public QWidget {
    Q_OBJECT

public:
    LevelBars();

    /// Indexed by level, 0 to the finest.
    void setCounts(const std::vector<std::uint64_t>& perLevel);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    /// From the smallest cells up.
    std::vector<std::uint64_t> m_counts;
};

} // namespace apr::gui
