#include "gui/views/viewer.h"
#include "gui/window/convert_bar.h"
#include "tests/gui/support/window_driver.h"

#include <QDialog>
#include <QDir>
#include <QPainter>

#include <iostream>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

namespace {

/// Takes the documentation's pictures of the window, with the sample open.
class Photographer {
public:
    explicit Photographer(const QString& folder) : m_folder(folder) {}

    void takeWalkThrough() {
        m_user.trigger("Dark");

        save("welcome", m_user.picture(&m_user.window()).copy(320, 220, 640, 380));
        m_user.click("Try the sample");
        m_user.window().convertBar().setOutput("sample.apr");
        m_user.hover(m_user.pane(0), m_user.pointOf(0, 200, 180));
        save("window", m_user.picture(&m_user.window()));

        m_user.trigger("Light");
        m_user.press("Ctrl+2");
        m_user.choose("Content of view 2", "Particle outlines");
        m_user.turnWheel(m_user.pane(0), m_user.pointOf(0, 192, 192), 7);
        m_user.convert();
        save("converted", m_user.picture(&m_user.window()));
        m_user.press("Ctrl+K");
        waitUntil([this] { return m_user.text("Verdict") != "Verifying…"; });
        // The sample lies in a temporary folder.
        m_user.find<QLabel>("Source")->setText("sample.tif");
        auto* report = m_user.window().findChild<QDialog*>();
        m_user.settle();
        save("verified", report->grab().toImage());
        report->close();
        m_user.press("Ctrl+J");
        m_user.trigger("Dark");

        m_user.press("F");
        m_user.choose("Content of view 1", "Original");
        m_user.choose("Content of view 2", "Reconstruction");
        m_user.press("P");
        m_user.press("L");
        m_user.drag(m_user.pane(0), m_user.pointOf(0, 90, 150), m_user.pointOf(0, 290, 230));
        save("checking", m_user.picture(&m_user.window()));
        m_user.press("L");
        m_user.press("P");

        m_user.press("Ctrl+Y");
        save("3d", m_user.window().viewer().snapshot(true));
    }

    void takeComparisons() {
        m_user.press("Ctrl+4");
        m_user.unfold("Fine-tune");
        m_user.press("F");
        m_user.turnWheel(m_user.pane(0), m_user.pointOf(0, 192, 192), 4);
        m_user.hover(m_user.find<QWidget>("Size"), {2, 2});
        m_user.choose("Content of view 1", "Reconstruction");
        m_user.choose("Content of view 3", "Particle levels");
        compare("relative-error", "Allowed error", {"0.02", "", "0.5"});
        compare("smoothing", "Smoothing", {"0.3", "", "30"});
        compare("gradient-threshold", "Weakest edge", {"", "15", "60"});
        compare("scale-floor", "Contrast floor", {"", "500", "2000"});
        compare("intensity-threshold", "Background level", {"", "200", "600"});
    }

private:
    void save(const QString& name, const QImage& image) const {
        if (!image.save(m_folder.filePath(name + ".png"))) {
            throw OutputError("cannot write " + name.toStdString());
        }
    }

    /// For each value, the reconstruction over the levels. An empty value is the default.
    void compare(const QString& name, const QString& parameter, const QStringList& values) {
        constexpr int side = 230;
        constexpr int gap = 4;
        constexpr int captionHeight = 40;
        QImage sheet(static_cast<int>(values.size()) * (side + gap) - gap, captionHeight + 2 * side + gap,
                     QImage::Format_RGB32);
        sheet.fill(QApplication::palette().window().color());
        QPainter painter(&sheet);
        painter.setPen(QApplication::palette().text().color());
        int left = 0;
        for (const QString& value : values) {
            m_user.type(parameter, value);
            const QString caption =
                QString("%1: %2\n%3 voxels per particle")
                    .arg(parameter, value.isEmpty() ? "default" : value, m_user.text("Voxels per particle"));
            painter.drawText(QRect(left, 0, side, captionHeight), Qt::AlignCenter, caption);
            for (const int row : {0, 1}) {
                const QImage pane = m_user.picture(m_user.pane(2 * row));
                painter.drawImage(left, captionHeight + row * (side + gap), pane, (pane.width() - side) / 2,
                                  (pane.height() - side) / 2, side, side);
            }
            left += side + gap;
        }
        m_user.type(parameter, "");
        save(name, sheet);
    }

    QDir m_folder;
    WindowDriver m_user;
};

} // namespace

int main(int argc, char** argv) try {
    const auto application = startApplication(argc, argv);
    Photographer photographer(QDir(QApplication::arguments().value(1)).absolutePath());
    QDir::setCurrent(QDir::homePath());
    photographer.takeWalkThrough();
    photographer.takeComparisons();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
