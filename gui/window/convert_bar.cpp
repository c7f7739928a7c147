#include "gui/window/convert_bar.h"

#include "engine/jobs/batch.h"
#include "engine/jobs/existing_output.h"
#include "gui/models/qt_text.h"
#include "gui/models/queue/queue_model.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/parts.h"

#include <QCheckBox>
#include <QDir>
#include <QPushButton>
#include <QToolButton>

namespace apr::gui {
namespace {

/// A job without an output gets a generated name in `folder`.
std::vector<Job> plan(const Job& model, const BatchInput& input, const std::filesystem::path& folder) {
    std::vector<Job> jobs =
        model.output.empty() ? planBatch(model, {&input, 1}, {folder}) : planNamed(model, input);
    for (Job& job : jobs) {
        job.createFolder = false;
    }
    return jobs;
}

/// The files that the jobs would write over. Throws OutputError if one of them must not be replaced.
std::vector<std::filesystem::path> existingOutputs(std::span<const Job> jobs, const BatchInput& input,
                                                   const RunControl& control) {
    std::vector<std::filesystem::path> files;
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        const FoundSeries& series = input.series[index];
        const std::size_t before = files.size();
        for (const OutputFile& output : outputFilesOf(jobs[index], series.timePoints, series.timeNumbering)) {
            if (std::filesystem::exists(output.path)) {
                files.push_back(output.path);
            }
        }
        if (files.size() > before) {
            checkSparesOtherData(openJob(jobs[index]), control);
        }
    }
    return files;
}

} // namespace

ConvertBar::ConvertBar(const StackModel& stack, const SettingsModel& settings, QueueModel& queue)
    : m_stack(stack),
      m_settings(settings),
      m_queue(queue),
      m_allSeries(checkBox(tr("All series"))),
      m_name(new ElidedLabel("", Qt::ElideLeft)),
      m_convert(pushButton(tr("Convert"), tr("Put this conversion on the queue (Ctrl+Return)"))) {
    nameWidget(m_name, tr("Output"));
    QToolButton* choose = iconButton("open", tr("Choose where to save"));
    choose->setIconSize({18, 18});
    m_convert->setProperty("primary", true);
    m_convert->setMinimumSize(110, 32);
    m_allSeries->setToolTip(
        tr("Convert every series of this stack with these settings, not only the one in view"));
    stackIn(this, {m_allSeries, row({choose, m_name, m_convert})});

    connect(m_convert, &QPushButton::clicked, this, &ConvertBar::convert);
    connect(choose, &QToolButton::clicked, this, [this] { askForOutput(false); });
    connect(&stack, &StackModel::stackChanged, this, &ConvertBar::startNewStack);
    connect(&settings, &SettingsModel::changed, this, &ConvertBar::showOutput);
    connect(&m_diskChecks, &TaskWorker::failed, this, &ConvertBar::refused);
}

void ConvertBar::startNewStack() {
    if (!m_stack.isTunable()) {
        return;
    }
    const Stack& stack = m_stack.stack();
    const SourceDescription& description = m_stack.description();
    const std::filesystem::path beside =
        stack.isSample ? toPath(QDir::homePath()) : sourceLocation(stack.path).parent_path();
    m_folder = toPath(writableFolder(toText(m_chosenFolder.empty() ? beside : m_chosenFolder)));
    m_output.clear();
    m_allSeries->setText(tr("All %1 series").arg(description.series.size()));
    m_allSeries->setVisible(description.series.size() > 1);
    if (std::exchange(m_input, sourceLocation(stack.path)) != sourceLocation(stack.path)) {
        // A path that names a dataset asks for that one.
        m_allSeries->setChecked(m_input == stack.path);
    }
}

void ConvertBar::setOutput(const std::filesystem::path& output) {
    m_output = output;
    showOutput();
}

void ConvertBar::showOutput() {
    if (m_stack.isTunable()) {
        const BatchInput open{m_stack.stack().path, {}, {FoundSeries::of(m_stack.description())}};
        m_shownOutput = toText(plan(m_settings.job(m_output), open, m_folder).front().output);
        m_name->setText(m_shownOutput);
        m_name->setToolTip(plainToolTip(m_shownOutput));
    }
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
    askWhereToSave(this, tr("Save the .apr file as"), m_shownOutput, tr("APR files (*.apr)"), use, false);
}

void ConvertBar::convert() {
    const bool all = m_allSeries->isChecked() && m_stack.description().series.size() > 1;
    const BatchInput open{all ? m_input : m_stack.stack().path, {}, {FoundSeries::of(m_stack.description())}};
    m_diskChecks.submit(0, [this, all, open, model = m_settings.job(m_output),
                            folder = m_folder](const TaskContext& context) {
        BatchInput input = open;
        if (all) {
            SourceOptions options = model.source;
            options.series.reset();
            findSeries({&input, 1}, options, std::vector<int>(), {}, context.control);
            input = input.series.empty() ? throw InputError(open.path, "its series cannot be listed") : input;
        }
        const std::vector<Job> jobs = plan(model, input, folder);
        context.deliver([this, jobs, existing = existingOutputs(jobs, input, context.control)] {
            enqueue(jobs, existing);
        });
    });
}

void ConvertBar::enqueue(std::vector<Job> jobs, const std::vector<std::filesystem::path>& existing) {
    for (const Job& job : jobs) {
        if (m_queue.willWrite(job.output)) {
            Q_EMIT refused(tr("%1 is already on the queue. Wait for it, cancel it, or choose another name.")
                               .arg(toText(job.output))
                               .toStdString());
            return;
        }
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
        for (Job& job : jobs) {
            job.overwrite = true;
        }
    }
    m_queue.add(jobs);
    Q_EMIT queued();
}

} // namespace apr::gui
