#pragma once

#include <QWidget>

#include <vector>

namespace apr::gui {

/// The values of the original and of the reconstruction along a line, on one scale.
class ProfilePlot final : public QWidget {
public:
    ProfilePlot();

    /// `original` is empty or as long as `reconstruction`. A value that is not finite leaves a gap.
    void present(std::vector<float> original, std::vector<float> reconstruction, const QString& length);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<float> m_original;
    std::vector<float> m_reconstruction;
    QString m_length;
};

} // namespace apr::gui
