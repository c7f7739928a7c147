#include "gui/widgets/queue/queue_panel.h"

#include "engine/formats/apr/apr_file.h"
#include "gui/models/qt_text.h"
#include "gui/models/queue/job_text.h"
#include "gui/models/queue/queue_model.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/queue/batch_dialog.h"
#include "gui/widgets/queue/queue_actions.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QToolButton>
#include <QTreeView>

namespace apr::gui {
namespace {

/// Draws the progress as a bar, and makes failures and notes stand out.
class JobDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const QVariant share = index.data(QueueModel::shareRole);
        if (index.column() != QueueModel::Progress || !share.isValid()) {
            return;
        }
        const bool selected = option.state.testFlag(QStyle::State_Selected);
        QRectF bar = option.rect.adjusted(option.fontMetrics.horizontalAdvance("100% ") + 4, 0, -10, 0);
        bar = {bar.left(), bar.center().y() - 3, bar.width(), 6};
        QColor colour = option.palette.color(selected ? QPalette::HighlightedText : QPalette::Highlight);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        for (const auto& [opacity, length] : {std::pair{0.25F, 1.0}, std::pair{1.0F, share.toDouble()}}) {
            colour.setAlphaF(opacity);
            painter->setBrush(colour);
            painter->drawRoundedRect(QRectF(bar.topLeft(), QSizeF(bar.width() * length, bar.height())), 3, 3);
        }
        painter->restore();
    }

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                                 const QModelIndex& index) const override {
        return QStyledItemDelegate::sizeHint(option, index) + QSize(0, 4);
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        if (index.column() == QueueModel::Status && index.data(QueueModel::attentionRole).toBool()) {
            option->font.setBold(true);
            option->palette.setBrush(QPalette::Text, option->palette.brightText());
        }
        if (index.column() == QueueModel::Stack) {
            option->textElideMode = Qt::ElideLeft;
        }
    }
};

} // namespace

QueuePanel::QueuePanel(QueueModel& model, CurrentSettingsSource currentSettings, QWidget* parent)
    : QWidget(parent),
      m_model(model),
      m_currentSettings(std::move(currentSettings)),
      m_table(makeTable(model, tr("Queue"))),
      m_actions(new QueueActions(model, *this, *m_table)),
      m_summary(styledLabel("hint")),
      m_notice(wrappedLabel("warning")),
      m_remarks(wrappedLabel("warning")),
      m_emptyHint(styledLabel("hint", tr("Drop files or folders here to convert many stacks."))) {
    setUpTable();
    nameWidget(m_remarks, tr("Remarks"));
    m_remarks->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->setSpacing(4);
    layout->addWidget(makeButtonRow());
    layout->addWidget(m_notice);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_remarks);

    for (QWidget* widget : QList<QWidget*>{this, m_table->viewport()}) {
        acceptDroppedPaths(*widget, [this](const QStringList& paths) { addPaths(paths); });
    }
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &QueuePanel::showState);
    connect(&model, &QueueModel::changed, this, &QueuePanel::showState);
    showState();
}

void QueuePanel::setUpTable() {
    m_table->setItemDelegate(new JobDelegate(m_table));
    m_table->setDragDropMode(QAbstractItemView::InternalMove);
    m_table->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_table->addActions(m_actions->all());
    const QStringList widest{"its_folder/a_stack_of_usual_name.tif", tr("Finding thresholds"),
                             "100% and a bar", tr("1000 Mvoxel/s, CUDA"), tr("59 min 59 s")};
    for (int column = 0; column < widest.size(); ++column) {
        m_table->setColumnWidth(column, fontMetrics().horizontalAdvance(widest[column]) + 16);
    }
    (new QVBoxLayout(m_table->viewport()))->addWidget(m_emptyHint, 0, Qt::AlignCenter);
    connect(m_table, &QTreeView::activated, this,
            [this](const QModelIndex& index) { activate(index.row()); });
    connect(&m_model, &QueueModel::rowsInserted, this, [this](const QModelIndex&, int first) {
        // The remarks on an older job would seem to be about the new one.
        m_table->clearSelection();
        m_table->scrollTo(m_model.index(first, 0));
    });
}

QWidget* QueuePanel::makeButtonRow() {
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    for (const char* name :
         {"addStacks", "pause", "cancel", "retry", "moveUp", "moveDown", "clearFinished"}) {
        auto* button = new QToolButton;
        button->setDefaultAction(m_actions->named(name));
        layout->addWidget(button);
    }
    auto* more = new QToolButton;
    more->setText(tr("More"));
    more->setPopupMode(QToolButton::InstantPopup);
    more->setMenu(new QMenu(more));
    for (const char* name : {"openResult", "copyCommand", "saveSummary", "saveScript", "queueSettings"}) {
        more->menu()->addAction(m_actions->named(name));
    }
    layout->addWidget(more);
    m_summary->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    layout->addWidget(m_summary, 1);
    return row;
}

void QueuePanel::showState() {
    m_summary->setText(m_model.summary());
    m_notice->setText(m_model.notice());
    m_notice->setVisible(!m_model.notice().isEmpty());
    const std::vector<int> rows = selectedRows(*m_table);
    m_remarks->setText(rows.size() == 1 ? remarksOf(m_model.jobs().at(rows.front())).join(' ') : "");
    m_remarks->setVisible(!m_remarks->text().isEmpty());
    m_emptyHint->setVisible(m_model.rowCount() == 0);
}

void QueuePanel::activate(int row) {
    const JobStatus& status = m_model.jobs().at(row);
    if (status.state == JobState::Failed) {
        showError(this, tr("The conversion failed"), detailsText(status));
    } else {
        m_actions->named("openResult")->trigger();
    }
}

void QueuePanel::addPaths(const QStringList& paths) {
    if (!paths.isEmpty() && std::ranges::all_of(paths, isAprFile, toPath)) {
        Q_EMIT resultsDropped(paths);
        return;
    }
    auto* dialog = new BatchDialog(m_model, m_currentSettings(), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->addPaths(paths);
    dialog->open();
}

QList<QAction*> QueuePanel::menuActions() const {
    return m_actions->all();
}

} // namespace apr::gui
