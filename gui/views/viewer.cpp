#include "gui/views/viewer.h"

#include "gui/views/legend.h"
#include "gui/views/pane_grid.h"
#include "gui/views/vtk/canvases.h"
#include "gui/views/vtk/opengl.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/panels/panels.h"

#include <QApplication>
#include <QComboBox>
#include <QKeyEvent>
#include <QLayout>
#include <QListView>
#include <QStackedWidget>

namespace apr::gui {
namespace {

QComboBox* makeChooser(const QString& name, const QStringList& entries) {
    auto* box = new QComboBox;
    nameWidget(box, name);
    box->setProperty("role", "title");
    box->addItems(entries);
    return box;
}

/// The 3D view with its choosers and legend.
QWidget* makeVolumePage(const VolumeModels& models) {
    VolumeModel& volume = models.volume;
    QComboBox* content = makeChooser(QObject::tr("3D content"),
                                     {QObject::tr("Original"), QObject::tr("Reconstruction"),
                                      QObject::tr("Particles by level"), QObject::tr("Particles by value")});
    QComboBox* style = makeChooser(QObject::tr("3D style"),
                                   {QObject::tr("Maximum intensity"), QObject::tr("Volume rendering")});
    auto* legend = new Legend;
    QWidget* header = row({content, style, legend});
    header->layout()->setContentsMargins(3, 2, 8, 2);
    auto* note = new ElidedLabel("hint");
    nameWidget(note, QObject::tr("3D note"));
    note->setContentsMargins(10, 4, 10, 0);
    QWidget* canvas = makeVolumeCanvas(models);
    nameWidget(canvas, QObject::tr("3D view"));
    canvas->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    QWidget* page = column({header, canvas, note}, 0);
    page->setFocusProxy(canvas);
    QWidget::setTabOrder({canvas, content, style});

    const auto refresh = [models, &volume, content, style, legend, note] {
        const VolumeContent shown = volume.content();
        content->setCurrentIndex(static_cast<int>(shown));
        static_cast<QListView*>(content->view())->setRowHidden(0, !models.stack.isTunable());
        style->setVisible(shown == VolumeContent::Original || shown == VolumeContent::Reconstruction);
        legend->setKey(shown == VolumeContent::ParticlesByLevel ? Legend::Key(Legend::CellSizes())
                                                                : models.display.ramp());
        const bool ready = volume.scene() && volume.scene()->content == shown;
        note->setText(!ready                           ? QObject::tr("Preparing…")
                      : volume.scene()->note.isEmpty() ? QObject::tr("Drag to turn, scroll to zoom")
                                                       : volume.scene()->note);
    };
    QObject::connect(&volume, &VolumeModel::changed, page, refresh);
    QObject::connect(&models.display, &DisplayModel::changed, page, refresh);
    QObject::connect(content, &QComboBox::activated, page,
                     [&volume](int index) { volume.setContent(static_cast<VolumeContent>(index)); });
    QObject::connect(style, &QComboBox::activated, page,
                     [&volume](int index) { volume.setShowsMaximum(index == 0); });
    refresh();
    return page;
}

QWidget* makeOpenGlAdvice() {
    QLabel* advice = wrappedLabel(
        "", Viewer::tr(
                "Images cannot be shown, because neither this computer's OpenGL 3.2 nor the one that comes "
                "with APR Studio works on this display.\n\n"
                "Ask for Mesa and Xwayland to be installed, and log in again.\n"
                "Ubuntu, Debian: sudo apt install libegl-mesa0 libgl1-mesa-dri xwayland\n"
                "Fedora, RHEL: sudo dnf install mesa-libEGL mesa-dri-drivers xorg-x11-server-Xwayland\n\n"
                "If you work on another computer, connect with a remote desktop such as VNC.\n"
                "The figures on the right, Convert and the queue still work."));
    nameWidget(advice, Viewer::tr("OpenGL advice"));
    advice->setAlignment(Qt::AlignCenter);
    advice->setMargin(24);
    advice->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return advice;
}

} // namespace

Viewer::Viewer(const PaneModels& panes, const VolumeModels& volume)
    : m_view(panes.view), m_volumeModels(volume), m_pages(new QStackedWidget) {
    if (probeGraphics().usable) {
        m_pages->addWidget(m_grid = new PaneGrid(panes));
        connect(&m_view, &ViewModel::changed, this, &Viewer::showPage);
    } else {
        m_pages->addWidget(makeOpenGlAdvice());
    }
    m_pages->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    stackIn(this, {m_pages, makeSliceBar(panes.stack, m_view), makeMeasurePanel(panes.stack, panes.measures)},
            0);
    qApp->installEventFilter(this);
}

QWidget* Viewer::slicePage() const {
    return m_pages->widget(0);
}

void Viewer::showPage() {
    if (m_view.is3D() && m_volumePage == nullptr) {
        m_pages->addWidget(m_volumePage = makeVolumePage(m_volumeModels));
    }
    QWidget* page = m_view.is3D() ? m_volumePage : m_grid;
    if (page != m_pages->currentWidget()) {
        m_pages->setCurrentWidget(page);
        page->setFocus();
    }
}

QImage Viewer::snapshot(bool allPanes) {
    QWidget* page = m_pages->currentWidget();
    const bool onePane = page == m_grid && !allPanes;
    return page->grab(onePane ? m_grid->paneArea(m_view.activePane()) : page->rect()).toImage();
}

bool Viewer::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::KeyPress || event->type() == QEvent::KeyRelease ||
        event->type() == QEvent::ShortcutOverride) {
        // With any other key, Shift is a modifier.
        const auto& key = static_cast<const QKeyEvent&>(*event);
        m_view.setFlicked(event->type() != QEvent::KeyRelease && key.key() == Qt::Key_Shift &&
                          isActiveWindow() && !key.modifiers().testFlag(Qt::ControlModifier));
    } else if (event->type() == QEvent::WindowDeactivate) {
        m_view.setFlicked(false);
    }
    return false;
}

} // namespace apr::gui
