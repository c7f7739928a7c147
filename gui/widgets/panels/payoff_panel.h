#pragma once

#include <QFrame>

class QLabel;

namespace apr::gui {

class ImageModel;
class LevelBars;
class PreviewModel;
class ResultModel;
class SettingsModel;
class StackModel;
class ViewModel;

/// What the conversion gives and costs: particles, ratio, file size and error. While the settings
/// are those of the last conversion, its measured size and error replace the estimates.
class PayoffPanel final : public QFrame {
    Q_OBJECT

public:
    struct Models {
        const StackModel& stack;
        const SettingsModel& settings;
        const ResultModel& result;
        const ViewModel& view;
        const ImageModel& image;
        const PreviewModel& preview;
    };

    /// `losses` goes right below the figures, and `footer` last.
    PayoffPanel(const Models& models, QWidget* losses, QWidget* footer);

private:
    /// A large figure over its caption.
    struct Figure {
        explicit Figure(const QString& name);
        void present(const QString& value, const QString& text, bool current) const;

        QLabel* figure;
        QLabel* caption;
    };

    void refresh();
    void clearCounts();
    void showCounts(const std::vector<std::uint64_t>& perLevel, double ratio, bool exact, bool current);
    void showSize(std::uint64_t fileBytes, std::uint64_t rawBytes, bool measured, bool current);
    /// `inNoise` is 0 if it is not known.
    void showError(double rmsError, double inNoise, bool measured, bool current);
    [[nodiscard]] QString adviceOnPoorRatio() const;
    void showPreview();
    void showAprFile();

    Models m_models;
    Figure m_particles;
    Figure m_ratio;
    Figure m_size;
    Figure m_error;
    LevelBars* m_levels;
    QLabel* m_warning;
};

} // namespace apr::gui
