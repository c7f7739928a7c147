#include "gui/views/pane_header.h"

#include "gui/models/painting/picture_model.h"
#include "gui/models/stack_model.h"
#include "gui/models/view_model.h"
#include "gui/views/legend.h"
#include "gui/widgets/controls/parts.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QComboBox>
#include <QPainter>

namespace apr::gui {
namespace {

Legend::Key keyOf(const std::shared_ptr<const Picture>& picture) {
    if (!picture) {
        return {};
    }
    const PaneScene& scene = picture->scene;
    if (infoOf(scene.content).layer == Layer::Levels) {
        return Legend::CellSizes();
    }
    return scene.layer ? scene.layerRamp : scene.image ? scene.imageRamp : Legend::Key();
}

} // namespace

PaneHeader::PaneHeader(const StackModel& stack, ViewModel& view, const PictureModel& pictures, int pane)
    : m_view(view),
      m_pane(pane),
      m_content(narrowComboBox(tr("Content of view %1").arg(pane + 1))),
      m_orientation(styledLabel("hint")),
      m_legend(new Legend) {
    m_content->setProperty("role", "title");
    m_content->view()->setMinimumWidth(190);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(3, 2, 8, 2);
    layout->setSpacing(2);
    layout->addWidget(m_content);
    layout->addWidget(m_orientation);
    layout->addWidget(m_legend, 1);

    connect(m_content, &QComboBox::activated, this, [this] {
        const auto content = static_cast<Content>(m_content->currentData().toInt());
        m_view.setContent(m_pane, content);
        m_view.setActivePane(m_pane);
    });
    connect(&stack, &StackModel::stackChanged, this, &PaneHeader::listContents);
    connect(&view, &ViewModel::changed, this, &PaneHeader::refresh);
    connect(&pictures, &PictureModel::pictureChanged, this,
            [this, &pictures] { m_legend->setKey(keyOf(pictures.picture(m_pane))); });
}

void PaneHeader::listContents() {
    m_listsProjections = m_view.isProjecting();
    m_content->clear();
    for (const ContentInfo& info : contentTable()) {
        if (m_view.canShow(info.content)) {
            m_content->addItem(info.title, static_cast<int>(info.content));
            m_content->setItemData(m_content->count() - 1, info.help, Qt::ToolTipRole);
        }
    }
}

void PaneHeader::refresh() {
    if (m_listsProjections != m_view.isProjecting()) {
        listContents();
    }
    const ContentInfo& info = infoOf(m_view.content(m_pane));
    m_content->setCurrentText(info.title);
    m_content->setToolTip(info.help);
    m_content->ensurePolished();
    m_content->setFixedWidth(m_content->fontMetrics().horizontalAdvance(info.title) + 38);
    const PlaneAxes axes = axesOf(m_view.orientation(m_pane));
    m_orientation->setText(QString(axisLetter(axes.column)) + axisLetter(axes.row) +
                           (m_view.isProjecting() ? tr(" max") : ""));
    m_orientation->setVisible(m_view.layout() == Layout::Orthogonal || axes.normal != 0 ||
                              m_view.isProjecting());
    update();
}

void PaneHeader::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().window());
    if (m_view.paneCount() > 1 && m_view.activePane() == m_pane) {
        painter.fillRect(0, height() - 2, width(), 2, palette().highlight());
    }
}

} // namespace apr::gui
