#include "gui/widgets/queue/queue_exports.h"

#include "engine/base/safe_output.h"
#include "engine/jobs/command_text.h"
#include "engine/jobs/summary_csv.h"
#include "gui/models/qt_text.h"
#include "gui/models/task_worker.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QInputDialog>
#include <QSettings>
#include <QStandardPaths>

namespace apr::gui {
namespace {

/// The apr that was installed with this window, which need not be on the PATH.
std::filesystem::path aprProgram() {
    const QString beside = QStandardPaths::findExecutable("apr", {QCoreApplication::applicationDirPath()});
    return beside.isEmpty() ? "apr" : toPath(beside);
}

void saveText(QWidget& parent, const QString& title, const QString& suggestion,
              const std::function<std::string()>& makeText) {
    askWhereToSave(&parent, title, suggestion, {}, [&parent, title, makeText](const QString& path) {
        auto* worker = new TaskWorker;
        worker->setParent(&parent);
        QObject::connect(worker, &TaskWorker::taskEnded, worker, &QObject::deleteLater);
        QObject::connect(worker, &TaskWorker::failed, &parent,
                         [&parent, title](const QString& cause) { showError(&parent, title, cause); });
        // The file dialog has asked before replacing.
        worker->submit(0, [file = toPath(path), makeText](const TaskContext&) {
            writeFileSafely(file, makeText(), true);
        });
    });
}

} // namespace

void copyCommandLines(const std::vector<Job>& jobs, const ResourceLimits& limits) {
    const std::string program = shellQuoted(aprProgram().string());
    QStringList lines;
    for (const Job& job : jobs) {
        lines << QString::fromStdString(commandLineOf(job, limits, program));
    }
    QGuiApplication::clipboard()->setText(lines.join('\n'));
}

void saveSummary(QWidget& parent, std::vector<JobStatus> jobs) {
    saveText(parent, QObject::tr("Save summary"), "summary.csv",
             [jobs = std::move(jobs)] { return summaryCsv(jobs); });
}

void saveSlurmScript(QWidget& parent, std::vector<Job> jobs) {
    static constexpr const char* optionsKey = "queue/sbatchOptions";
    auto* dialog = new QInputDialog(&parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Save as Slurm script"));
    dialog->setLabelText(
        QObject::tr("The cluster must see the stacks and apr under the same paths as this machine.\n"
                    "&Options for sbatch, such as --partition=gpu --gpus=1:"));
    dialog->setTextValue(QSettings().value(optionsKey, "--cpus-per-task=8 --mem=8G").toString());
    for (Job& job : jobs) {
        job.backend = BackendChoice::Auto;
    }
    QObject::connect(dialog, &QInputDialog::textValueSelected, &parent,
                     [&parent, jobs = std::move(jobs)](const QString& text) {
                         QSettings().setValue(optionsKey, text);
                         const SlurmOptions options{aprProgram(), text.toStdString(), {}};
                         saveText(parent, QObject::tr("Save as Slurm script"), "convert.sh",
                                  [jobs, options] { return slurmScript(jobs, options); });
                     });
    dialog->open();
}

} // namespace apr::gui
