#include "gui/views/pane_grid.h"

#include "gui/views/pane_header.h"
#include "gui/views/pane_surface.h"
#include "gui/views/vtk/canvases.h"

#include <QEvent>

namespace apr::gui {
namespace {

constexpr int headerHeight = 28;
constexpr int gutterWidth = 2;

} // namespace

PaneGrid::PaneGrid(const PaneModels& models)
    : m_view(models.view),
      m_canvas(makeSliceCanvas(m_view, models.pictures,
                               [this](int pane) { return m_surfaces[pane]->geometry(); })),
      m_gutter(new QWidget(this)) {
    setMinimumSize(320, 200);
    m_canvas->setParent(this);
    m_canvas->lower();
    m_gutter->setBackgroundRole(QPalette::Mid);
    m_gutter->setAutoFillBackground(true);
    for (int pane = 0; pane < maxPanes; ++pane) {
        // Tab enters at the focus proxy, and would skip a header that came before it.
        m_surfaces[pane] = new PaneSurface(models, pane);
        m_surfaces[pane]->setParent(this);
        m_headers[pane] = new PaneHeader(models.stack, models.view, models.pictures, pane);
        m_headers[pane]->setParent(this);
    }
    setFocusProxy(m_surfaces[0]);
    connect(&m_view, &ViewModel::changed, this, &PaneGrid::arrange);
}

QRect PaneGrid::paneArea(int pane) const {
    return m_headers[pane]->geometry() | m_surfaces[pane]->geometry();
}

bool PaneGrid::event(QEvent* event) {
    if (event->type() == QEvent::Resize || event->type() == QEvent::DevicePixelRatioChange) {
        arrange();
    }
    return QWidget::event(event);
}

void PaneGrid::arrange() {
    const int count = m_view.paneCount();
    if (count == 0) {
        return;
    }
    const int paneWidth = count == 1 ? width() : (width() - gutterWidth) / 2;
    const int surfaceHeight = (count == maxPanes ? height() / 2 : height()) - headerHeight;
    m_canvas->setGeometry(rect());
    m_gutter->setGeometry(paneWidth, 0, width() - 2 * paneWidth, height());
    m_gutter->setVisible(count > 1);
    for (int pane = 0; pane < maxPanes; ++pane) {
        const int left = pane % 2 == 0 ? 0 : width() - paneWidth;
        const int top = pane < 2 ? 0 : headerHeight + surfaceHeight;
        // An odd height gives its spare row to the lower headers.
        const int surfaceTop = pane < 2 ? headerHeight : height() - surfaceHeight;
        m_headers[pane]->setGeometry(left, top, paneWidth, surfaceTop - top);
        m_surfaces[pane]->setGeometry(left, surfaceTop, paneWidth, surfaceHeight);
        m_headers[pane]->setVisible(pane < count);
        m_surfaces[pane]->setVisible(pane < count);
    }
    m_view.setPaneSize(QSize(paneWidth, surfaceHeight) * devicePixelRatio());
}

} // namespace apr::gui
