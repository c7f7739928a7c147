#include "gui/views/viewer.h"

#include "gui/models/workspace.h"
#include "gui/views/pane_grid.h"
#include "gui/views/volume_page.h"
#include "gui/views/vtk/opengl.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/panels/slice_bar.h"

#include <QApplication>
#include <QKeyEvent>
#include <QStackedWidget>

namespace apr::gui {
namespace {

QWidget* makeOpenGlAdvice() {
    QLabel* advice = wrappedLabel(
        "",
        Viewer::tr("Images cannot be shown, because OpenGL 3.2 is not available on this display.\n\n"
                   "Update the graphics driver, or use software rendering by starting APR Studio like this:\n"
                   "LIBGL_ALWAYS_SOFTWARE=1 apr-studio\n\n"
                   "Over SSH, use a remote desktop such as VNC or X2Go in place of X forwarding.\n"
                   "The figures on the right, Convert and the queue still work."));
    nameWidget(advice, Viewer::tr("OpenGL advice"));
    advice->setAlignment(Qt::AlignCenter);
    advice->setMargin(24);
    advice->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return advice;
}

} // namespace

Viewer::Viewer(Workspace& workspace) : m_workspace(workspace), m_pages(new QStackedWidget) {
    if (probeGraphics().usable) {
        m_pages->addWidget(m_grid = new PaneGrid(workspace));
        connect(&workspace.view, &ViewModel::changed, this, &Viewer::showPage);
    } else {
        m_pages->addWidget(makeOpenGlAdvice());
    }
    m_pages->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    stackIn(this, {m_pages, makeSliceBar(workspace)}, 0);
    qApp->installEventFilter(this);
}

QWidget* Viewer::slicePage() const {
    return m_pages->widget(0);
}

void Viewer::showPage() {
    if (m_workspace.view.is3D() && m_volumePage == nullptr) {
        m_pages->addWidget(m_volumePage = makeVolumePage(m_workspace));
    }
    QWidget* page = m_workspace.view.is3D() ? m_volumePage : m_grid;
    if (page != m_pages->currentWidget()) {
        m_pages->setCurrentWidget(page);
        page->setFocus();
    }
}

QImage Viewer::snapshot(bool allPanes) {
    QWidget* page = m_pages->currentWidget();
    const bool onePane = page == m_grid && !allPanes;
    return page->grab(onePane ? m_grid->paneArea(m_workspace.view.activePane()) : page->rect()).toImage();
}

bool Viewer::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::KeyPress || event->type() == QEvent::KeyRelease ||
        event->type() == QEvent::ShortcutOverride) {
        // With any other key, Shift is a modifier.
        const auto& key = static_cast<const QKeyEvent&>(*event);
        m_workspace.view.setFlicked(event->type() != QEvent::KeyRelease && key.key() == Qt::Key_Shift &&
                                    isActiveWindow() && !key.modifiers().testFlag(Qt::ControlModifier));
    } else if (event->type() == QEvent::WindowDeactivate) {
        m_workspace.view.setFlicked(false);
    }
    return false;
}

} // namespace apr::gui
