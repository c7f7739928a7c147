#include "gui/window/convert_bar.h"

#include "engine/jobs/opened_job.h"
#include "gui/models/qt_text.h"
#include "gui/models/queue/queue_model.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/parts.h"

#include <QDir>
#include <QPushButton>
#include <QToolButton>

namespace apr::gui {
namespace {

/// The files that `job` would write over. It needs no more of the source than its number of time points.
std::vector<std::filesystem::path> existingOutputs(const Job& job, int timePoints) {
    std::vector<std::filesystem::path> files;
    for (const OutputFile& output : outputFilesOf(job, timePoints)) {
        if (std::filesystem::exists(output.path)) {
            files.push_back(output.path);
        }
    }
    return files;
}

} // namespace

ConvertBar::ConvertBar(const StackModel& stack, const SettingsModel& settings, QueueModel& queue)
    : m_stack(stack),
      m_settings(settings),
      m_queue(queue),
      m_name(new ElidedLabel("", Qt::ElideLeft)),
      m_convert(pushButton(tr("Convert"), tr("Put this conversion on the queue (Ctrl+Return)"))) {
    nameWidget(m_name, tr("Output"));
    QToolButton* choose = iconButton("open", tr("Choose where to save"));
    choose->setIconSize({18, 18});
    m_convert->setProperty("primary", true);
    m_convert->setMinimumSize(110, 32);
    stackIn(this, {row({choose, m_name, m_convert})});

    connect(m_convert, &QPushButton::clicked, this, &ConvertBar::convert);
    connect(choose, &QToolButton::clicked, this, [this] { askForOutput(false); });
    connect(&stack, &StackModel::stackChanged, this, &ConvertBar::suggestOutput);
    connect(&m_diskChecks, &TaskWorker::failed, this, &ConvertBar::refused);
}

void ConvertBar::suggestOutput() {
    if (!m_stack.isTunable()) {
        return;
    }
    const Stack& stack = m_stack.stack();
    const SourceDescription& description = m_stack.description();
    const std::filesystem::path beside =
        stack.isSample ? toPath(QDir::homePath()) : sourceLocation(stack.path).parent_path();
    const std::filesystem::path folder =
        toPath(writableFolder(toText(m_chosenFolder.empty() ? beside : m_chosenFolder)));
    const std::string series =
        description.series.size() > 1 ? "_s" + std::to_string(description.seriesIndex) : "";
    setOutput(folder / (description.name + series + ".apr"));
}

void ConvertBar::setOutput(const std::filesystem::path& output) {
    m_output = output;
    m_name->setText(toText(output));
    m_name->setToolTip(plainToolTip(toText(output)));
}

void ConvertBar::askForOutput(bool thenConvert) {
    const auto use = [this, thenConvert](const QString& path) {
        // Always ending in .apr, the output cannot take the name of a raw file.
        setOutput(toPath(path.endsWith(".apr", Qt::CaseInsensitive) ? path : path + ".apr"));
        m_chosenFolder = m_output.parent_path();
        if (thenConvert) {
            convert();
        }
    };
    askWhereToSave(this, tr("Save the .apr file as"), toText(m_output), tr("APR files (*.apr)"), use, false);
}

void ConvertBar::convert() {
    m_diskChecks.submit(0, [this, job = m_settings.job(m_output),
                            timePoints = m_stack.description().timePoints](const TaskContext& context) {
        context.deliver([this, job, existing = existingOutputs(job, timePoints)] { enqueue(job, existing); });
    });
}

void ConvertBar::enqueue(Job job, const std::vector<std::filesystem::path>& existing) {
    if (m_queue.willWrite(job.output)) {
        Q_EMIT refused(tr("%1 is already on the queue. Wait for it, cancel it, or choose another name.")
                           .arg(toText(job.output))
                           .toStdString());
        return;
    }
    if (!existing.empty()) {
        const QString first = toText(existing.front());
        const QString which = existing.size() == 1
                                  ? tr("%1 exists.").arg(first)
                                  : tr("%2 and %1 more exist.").arg(existing.size() - 1).arg(first);
        if (!confirm(window(), which, tr("The old result stays until the new one is complete."),
                     tr("Replace"))) {
            return;
        }
        job.overwrite = true;
    }
    m_queue.add(job);
    Q_EMIT queued();
}

} // namespace apr::gui
