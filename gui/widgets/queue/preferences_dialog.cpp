#include "gui/widgets/queue/preferences_dialog.h"

#include "gui/models/queue/queue_model.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFormLayout>

namespace apr::gui {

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
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);

    auto* form = new QFormLayout(dialog);
    form->addRow(QObject::tr("&Convert on"), backend);
    form->addRow(QObject::tr("&Memory limit"), memory);
    form->addRow(verify);
    form->addRow(buttons);

    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, &model, [=, &model] {
        const auto bytes = static_cast<std::size_t>(memory->value() * gibibyte);
        model.setPreferences({verify->isChecked(), static_cast<BackendChoice>(backend->currentIndex()),
                              bytes > 0 ? std::optional(bytes) : std::nullopt});
    });
    dialog->open();
}

} // namespace apr::gui
