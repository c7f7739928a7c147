#pragma once

#include <QFrame>

class QLabel;

namespace apr::gui {

class LevelBars;
struct Workspace;

/// What the conversion gives and costs: particles, ratio, file size and error. While the settings
/// are those of the last conversion, its measured size and error replace the estimates.
class PayoffPanel final : public QFrame {
    Q_OBJECT

public:
    /// `footer` goes below the figures.
    PayoffPanel(const Workspace& workspace, QWidget* footer);

private:
    /// A large figure over its caption.
    struct Tile {
        explicit Tile(const QString& name);
        void present(const QString& value, const QString& text, bool current) const;

        QLabel* figure;
        QLabel* caption;
    };

    void refresh();
    void clearCounts();
    void showCounts(const std::vector<std::uint64_t>& perLevel, double ratio, bool exact, bool current);
    void showSize(std::uint64_t fileBytes, std::uint64_t rawBytes, bool measured, bool current);
    void showError(double rmsError, double noise, bool measured, bool current);
    void showPreview();
    void showAprFile();

    const Workspace& m_workspace;
    Tile m_particles;
    Tile m_ratio;
    Tile m_size;
    Tile m_error;
    LevelBars* m_levels;
    QLabel* m_warning;
};

} // namespace apr::gui
