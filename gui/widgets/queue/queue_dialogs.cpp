#include "gui/widgets/queue/queue_dialogs.h"

#include "engine/base/safe_output.h"
#include "engine/jobs/command_text.h"
#include "engine/jobs/summary_csv.h"
#include "gui/models/qt_text.h"
#include "gui/models/queue/queue_model.h"
#include "gui/models/task_worker.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"

#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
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
        QObject::connect(worker, &TaskWorker::failed, &parent, [&parent, title](const Message& cause) {
            showError(&parent, title, messageText(cause));
        });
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

void showQueuePreferences(QWidget& parent, QueueModel& model) {
    constexpr double gibibyte = 1 << 30;
    const QueuePreferences& now = model.preferences();
    auto* dialog = new QDialog(&parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setObjectName("queuePreferences");
    dialog->setWindowTitle(QObject::tr("Queue settings"));

    auto* verify = new QCheckBox(QObject::tr("&Verify each output against its source"));
    verify->setChecked(now.verify);
    auto* backend = new QComboBox;
    backend->addItems({QObject::tr("Whichever is faster"), QObject::tr("The CPU"),
                       QObject::tr("The graphics card (CUDA)")});
    backend->setCurrentIndex(static_cast<int>(now.backend));
    auto* memory = new QDoubleSpinBox;
    memory->setRange(0, 65536);
    memory->setDecimals(1);
    memory->setSuffix(" GiB");
    memory->setSpecialValueText(QObject::tr("60% of what is free"));
    memory->setValue(static_cast<double>(now.memoryBytes.value_or(0)) / gibibyte);
    memory->setToolTip(
        QObject::tr("For the whole program. Less memory can be slower, but gives the same result."));
    auto* maxLost = new QSpinBox;
    maxLost->setObjectName("maxLost");
    maxLost->setRange(-1, 1'000'000'000);
    maxLost->setSpecialValueText(QObject::tr("Any number"));
    maxLost->setValue(now.maxLost ? static_cast<int>(*now.maxLost) : -1);
    maxLost->setToolTip(
        QObject::tr("Jobs that are added from now on are verified, and fail if a file has more."));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);

    auto* form = new QFormLayout(dialog);
    form->addRow(QObject::tr("&Convert on"), backend);
    form->addRow(QObject::tr("&Memory limit"), memory);
    form->addRow(QObject::tr("&Lost places allowed"), maxLost);
    form->addRow(verify);
    form->addRow(buttons);

    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, &model, [=, &model] {
        const auto bytes = static_cast<std::size_t>(memory->value() * gibibyte);
        model.setPreferences(
            {verify->isChecked(), static_cast<BackendChoice>(backend->currentIndex()),
             bytes > 0 ? std::optional(bytes) : std::nullopt,
             maxLost->value() >= 0 ? std::optional<std::uint64_t>(maxLost->value()) : std::nullopt});
    });
    dialog->open();
}

} // namespace apr::gui
