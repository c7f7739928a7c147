#pragma once

#include "gui/window/main_window.h"
#include "tests/gui/support/gui_support.h"

#include <QApplication>
#include <QLabel>
#include <QTest>

namespace apr::test {

/// The real window on the screen, worked by mouse and keyboard as a user would.
class WindowDriver {
public:
    /// With `keepSettings` it starts as the last window ended.
    explicit WindowDriver(const Gpus& gpus = {}, bool keepSettings = false,
                          const std::filesystem::path& queueFile = {});

    [[nodiscard]] gui::MainWindow& window() { return *m_window; }
    [[nodiscard]] gui::Workspace& workspace() { return m_window->workspace(); }

    /// Throws if there is none.
    template <class Widget>
    [[nodiscard]] Widget* find(const QString& name) {
        Widget* found = m_window->findChild<Widget*>(name);
        return found != nullptr ? found : throw std::runtime_error("no " + name.toStdString());
    }
    [[nodiscard]] QWidget* pane(int index) { return find<QWidget>(QString("View %1").arg(index + 1)); }
    [[nodiscard]] QString text(const QString& label) { return find<QLabel>(label)->text(); }
    /// Of the bar "Error" or "Note"; empty while it is hidden.
    [[nodiscard]] QString notice(const QString& bar);

    /// Until the previews are computed and drawn. All that follows ends with it.
    void settle();
    void drop(const std::vector<std::filesystem::path>& paths);
    void press(const QString& keys);
    void trigger(const QString& command);
    void click(const QString& button);
    void choose(const QString& comboBox, const QString& entry);
    /// Into the number box of that name.
    void type(const QString& box, const QString& text);
    void unfold(const QString& section);
    void hover(QWidget* widget, QPointF point);
    void drag(QWidget* widget, QPointF from, QPointF to);
    /// From one share of its width to another.
    void dragSlider(const QString& name, double from, double to);
    void turnWheel(QWidget* widget, QPointF point, int notches, Qt::KeyboardModifiers modifiers = {});
    /// In the file dialog that is open.
    void pickFile(const std::filesystem::path& file);

    /// Clicks `button` in the next message box, and then sets asked().
    void answerNext(const QString& button);
    [[nodiscard]] const QString& asked() const { return m_asked; }
    /// Clicks Convert and waits for the queue.
    JobStatus convert();

    /// What is on the screen there.
    [[nodiscard]] QImage picture(QWidget* widget);
    /// The middle of a voxel, in the pane's coordinates.
    [[nodiscard]] QPointF pointOf(int pane, int column, int row);

    /// The XY pane shows the original around the voxel, and nothing is drawn over it.
    [[nodiscard]] bool showsClearly(int pane, const gui::Voxel& voxel);

private:
    void activate();
    [[nodiscard]] QPoint inWindow(QWidget* widget, QPointF point);

    std::unique_ptr<gui::MainWindow> m_window;
    QString m_asked;
};

/// The application as the program sets it up, with a temporary home.
[[nodiscard]] std::unique_ptr<QApplication> startApplication(int& argc, char** argv);

template <class Suite>
int runWindowTest(int argc, char** argv) {
    const auto application = startApplication(argc, argv);
    Suite suite;
    return QTest::qExec(&suite, argc, argv);
}

} // namespace apr::test
