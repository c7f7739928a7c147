#pragma once

#include "gui/widgets/queue/batch_dialog.h"

#include <QWidget>

class QLabel;
class QTreeView;

namespace apr::gui {

class QueueActions;
class QueueModel;

/// The queue's table and its buttons. It takes dropped files and folders.
class QueuePanel final : public QWidget {
    Q_OBJECT

public:
    QueuePanel(QueueModel& model, CurrentSettingsSource currentSettings, QWidget* parent = nullptr);

    /// Opens the batch dialog on these files and folder trees, and returns at once.
    void addPaths(const QStringList& paths);
    /// For a Queue menu.
    [[nodiscard]] QList<QAction*> menuActions() const;

Q_SIGNALS:
    /// The user wants to see a finished .apr file.
    void openRequested(const QString& path);
    /// They are all .apr files, so there is nothing to convert.
    void resultsDropped(const QStringList& paths);

private:
    [[nodiscard]] QWidget* makeButtonRow();
    void setUpTable();
    void showState();
    void activate(int row);

    QueueModel& m_model;
    CurrentSettingsSource m_currentSettings;
    QTreeView* m_table;
    QueueActions* m_actions;
    QLabel* m_summary;
    QLabel* m_notice;
    /// The error and the notes of the selected job.
    QLabel* m_remarks;
    QLabel* m_emptyHint;
};

} // namespace apr::gui
