#include "tests/gui/support/window_driver.h"

#include "gui/models/qt_text.h"
#include "gui/views/pane_surface.h"
#include "gui/views/vtk/opengl.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/section.h"
#include "gui/window/application.h"

#include <QAbstractButton>
#include <QAbstractEventDispatcher>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QScrollArea>
#include <QSettings>
#include <QSlider>

namespace apr::test {
namespace {

/// Returns once no event is left, counting those that the display server sends in reply, and the layouts and
/// drawing that other events set off.
void handleAllEvents() {
    do {
        QGuiApplication::sync();
    } while (QAbstractEventDispatcher::instance()->processEvents(QEventLoop::AllEvents));
}

/// It first unfolds the section that hides the widget.
void scrollTo(QWidget* widget) {
    for (QWidget* ancestor = widget; ancestor != nullptr; ancestor = ancestor->parentWidget()) {
        if (qobject_cast<gui::Section*>(ancestor) != nullptr && ancestor->isVisible() &&
            !widget->isVisible()) {
            ancestor->findChild<QAbstractButton*>()->setChecked(true);
            handleAllEvents();
        }
        if (auto* area = qobject_cast<QScrollArea*>(ancestor)) {
            area->ensureWidgetVisible(widget);
        }
    }
    if (!widget->isVisible() || !widget->isEnabled()) {
        throw std::runtime_error("out of the user's reach: " + widget->objectName().toStdString());
    }
}

} // namespace

std::unique_ptr<QApplication> startApplication(int& argc, char** argv) {
    useTemporaryHome();
    gui::prepareOpenGl();
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    auto application = std::make_unique<QApplication>(argc, argv);
    QLocale::setDefault(QLocale(QLocale::English));
    gui::setUpApplication();
    return application;
}

WindowDriver::WindowDriver(const Gpus& gpus, bool keepSettings, const std::filesystem::path& queueFile) {
    if (!keepSettings) {
        QSettings().clear();
    }
    m_window = std::make_unique<gui::MainWindow>(gpus, queueFile);
    if (!keepSettings) {
        m_window->setGeometry(0, 0, 1280, 800);
    }
    m_window->show();
    waitUntil([this] { return m_window->windowHandle()->isExposed(); });
    activate();
}

void WindowDriver::activate() {
    // There is no window manager to hand the focus back after a dialog.
    m_window->activateWindow();
    waitUntil([this] { return QApplication::focusWindow() == m_window->windowHandle(); });
}

QPoint WindowDriver::inWindow(QWidget* widget, QPointF point) {
    scrollTo(widget);
    return widget->mapTo(m_window.get(), QPoint(static_cast<int>(point.x()), static_cast<int>(point.y())));
}

QString WindowDriver::notice(const QString& bar) {
    return find<gui::NoticeBar>(bar)->text();
}

void WindowDriver::settle() {
    do {
        waitUntil([this] { return !m_window->opener().isSearching(); });
        test::settle(workspace());
        handleAllEvents();
    } while (!workspace().isIdle());
    // Outside an event loop, Qt would keep what has been thrown away.
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void WindowDriver::drop(const std::vector<std::filesystem::path>& paths) {
    QList<QUrl> urls;
    for (const auto& path : paths) {
        urls << QUrl::fromLocalFile(gui::toText(path));
    }
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter(QPointF(400, 300), Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(m_window.get(), &enter);
    QDropEvent release({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(m_window.get(), &release);
    settle();
}

void WindowDriver::press(const QString& keys) {
    activate();
    QTest::keySequence(m_window->windowHandle(), QKeySequence(keys));
    settle();
}

void WindowDriver::trigger(const QString& command) {
    find<QAction>(command)->trigger();
    settle();
}

void WindowDriver::click(const QString& button) {
    auto* found = find<QAbstractButton>(button);
    QTest::mouseClick(m_window->windowHandle(), Qt::LeftButton, {},
                      inWindow(found, QPointF(10, found->height() / 2.0)));
    settle();
}

void WindowDriver::choose(const QString& comboBox, const QString& entry) {
    auto* box = find<QComboBox>(comboBox);
    scrollTo(box);
    const int index = box->findText(entry, Qt::MatchStartsWith);
    if (index < 0) {
        throw std::runtime_error("no " + entry.toStdString());
    }
    box->setCurrentIndex(index);
    Q_EMIT box->activated(index);
    settle();
}

void WindowDriver::type(const QString& box, const QString& text) {
    auto* found = find<gui::NumberBox>(box);
    scrollTo(found);
    found->selectAll();
    QTest::keyClick(found, Qt::Key_Backspace);
    QTest::keyClicks(found, text);
    QTest::keyClick(found, Qt::Key_Return);
    settle();
}

void WindowDriver::unfold(const QString& section) {
    if (!find<QAbstractButton>(section)->isChecked()) {
        click(section);
    }
}

void WindowDriver::hover(QWidget* widget, QPointF point) {
    QTest::mouseMove(m_window->windowHandle(), inWindow(widget, point));
    settle();
}

void WindowDriver::drag(QWidget* widget, QPointF from, QPointF to) {
    constexpr int steps = 6;
    QTest::mousePress(m_window->windowHandle(), Qt::LeftButton, {}, inWindow(widget, from));
    for (int step = 1; step <= steps; ++step) {
        QTest::mouseMove(m_window->windowHandle(), inWindow(widget, from + (to - from) * step / steps));
    }
    QTest::mouseRelease(m_window->windowHandle(), Qt::LeftButton, {}, inWindow(widget, to));
    settle();
}

void WindowDriver::dragSlider(const QString& name, double from, double to) {
    auto* slider = find<QSlider>(name);
    scrollTo(slider);
    const double middle = slider->height() / 2.0;
    drag(slider, {from * (slider->width() - 1), middle}, {to * (slider->width() - 1), middle});
}

void WindowDriver::turnWheel(QWidget* widget, QPointF point, int notches, Qt::KeyboardModifiers modifiers) {
    // QTest::wheelEvent() takes its position for device pixels.
    QWheelEvent turn(point, widget->mapToGlobal(point), {}, {0, 120 * notches}, {}, modifiers,
                     Qt::NoScrollPhase, false);
    QApplication::sendEvent(widget, &turn);
    settle();
}

void WindowDriver::pickFile(const std::filesystem::path& file) {
    waitUntil([] { return qobject_cast<QFileDialog*>(QApplication::activeModalWidget()) != nullptr; });
    auto* dialog = static_cast<QDialog*>(QApplication::activeModalWidget());
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(gui::toText(file));
    dialog->accept();
    settle();
}

void WindowDriver::answerNext(const QString& button) {
    m_asked.clear();
    auto* watch = new QTimer(m_window.get());
    QObject::connect(watch, &QTimer::timeout, watch, [this, watch, button] {
        auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        for (QAbstractButton* candidate : box != nullptr ? box->buttons() : QList<QAbstractButton*>()) {
            if (candidate->text().remove('&') == button) {
                m_asked = box->text();
                watch->stop();
                candidate->click();
            }
        }
    });
    watch->start(10);
}

JobStatus WindowDriver::convert() {
    const gui::QueueModel& queue = m_window->queue();
    const std::size_t before = queue.jobs().size();
    click("Convert");
    waitUntil([&] { return queue.jobs().size() > before && !queue.hasUnfinishedJobs(); });
    settle();
    return queue.jobs().back();
}

QImage WindowDriver::picture(QWidget* widget) {
    return m_window->grab(QRect(widget->mapTo(m_window.get(), QPoint()), widget->size())).toImage();
}

bool WindowDriver::showsClearly(int pane, const gui::Voxel& voxel) {
    const gui::ViewModel& view = workspace().view;
    const gui::Content content = view.content(pane);
    const bool isOriginal =
        content == gui::Content::Original || (content == gui::Content::Compare && view.divider() == 1);
    // Drawn alone, the sheet over the picture holds only the marks.
    QImage marks(this->pane(pane)->size(), QImage::Format_ARGB32);
    marks.fill(Qt::transparent);
    this->pane(pane)->render(&marks, {}, {}, {});
    const QRect around =
        QRectF(pointOf(pane, voxel[2] - 4, voxel[1] - 4), pointOf(pane, voxel[2] + 4, voxel[1] + 4)).toRect();
    QImage clear(around.size(), marks.format());
    clear.fill(Qt::transparent);
    return isOriginal && view.position() == voxel && around.width() > 24 && marks.rect().contains(around) &&
           marks.copy(around) == clear;
}

QPointF WindowDriver::pointOf(int pane, int column, int row) {
    return static_cast<gui::PaneSurface*>(this->pane(pane))->toWidget({column + 0.5, row + 0.5});
}

} // namespace apr::test
