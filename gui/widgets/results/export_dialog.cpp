#include "gui/widgets/results/export_dialog.h"

#include "engine/base/text.h"
#include "gui/models/qt_text.h"
#include "gui/models/stack_model.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/controls/messages.h"
#include "gui/widgets/controls/number_box.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/results/task_bar.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QSpinBox>

#include <ranges>

namespace apr::gui {
namespace {

/// In the order of ExportFormat.
const std::array suffixes{".ome.tif", ".ome.zarr", ".h5", ".vtkhdf"};

constexpr std::array boxAxes{&Box::z, &Box::y, &Box::x};

std::optional<ExportFormat> formatOf(const QString& name) {
    try {
        return exportFormatOf(toPath(name));
    } catch (const SettingsError&) {
        return std::nullopt;
    }
}

QString firstAndMore(const QString& first, std::size_t count) {
    return count > 1 ? ExportDialog::tr("%2 and %1 more").arg(count - 1).arg(first) : first;
}

/// `outputs` has one name for `open`, or one for each of `all`. Returns their size.
std::uintmax_t exportEach(const AprImage& open, std::span<const SeriesFiles> all, ExportRequest request,
                          std::span<const std::filesystem::path> outputs, const RunControl& control) {
    std::uintmax_t bytes = 0;
    const auto count = static_cast<int>(outputs.size());
    for (int index = 0; index < count; ++index) {
        OpenedSeries other;
        if (count > 1 && index != open.description().seriesIndex) {
            other = openAprSeries(open.description().path, all, index, {control.stop, {}});
        }
        // The user has seen only the gaps of the open one.
        if (!other.gaps.empty()) {
            throw InputError(other.gaps + "; export that series on its own");
        }
        request.output = outputs[index];
        bytes += exportApr(other.image ? *other.image : open, request, partOf(control, index, count));
    }
    return bytes;
}

QString withoutSuffix(const QString& name) {
    const QString stem = formatOf(name) ? name.left(name.lastIndexOf('.')) : name;
    return stem.endsWith(".ome") ? stem.left(stem.lastIndexOf('.')) : stem;
}

} // namespace

ExportDialog::ExportDialog(const QString& file, QWidget* parent)
    : QDialog(parent),
      m_folder(writableFolder(QFileInfo(file).absolutePath())),
      m_choices(new QWidget),
      m_form(new QFormLayout(m_choices)),
      m_format(new QComboBox),
      m_zarrVersion(new QComboBox),
      m_mode(new QComboBox),
      m_downsampling(new QComboBox),
      m_crop(checkBox(tr("Only a box"))),
      m_channels(new QListWidget),
      m_firstTime(new QSpinBox),
      m_lastTime(new QSpinBox),
      m_uncompressed(checkBox(tr("Do not compress"))),
      m_allPositions(new QCheckBox),
      m_output(new QLineEdit),
      m_size(plainLabel()),
      m_status(wrappedLabel("hint")),
      m_problem(wrappedLabel("warning")),
      m_task(new TaskBar),
      m_start(new QPushButton) {
    const QFileInfo info(file);
    const std::filesystem::path path = toPath(file);
    setWindowTitle(tr("Export %1").arg(info.fileName()));
    m_output->setText(
        typedPath(toText(groupIntoSeries({&path, 1}).front().name) + "_export" + suffixes.front(), m_folder));
    buildForm();
    nameWidget(m_status, tr("Status"));
    nameWidget(m_problem, tr("Problem"));
    nameWidget(m_start, tr("Export"));
    m_start->setProperty("primary", true);
    auto* buttons = new QDialogButtonBox;
    buttons->addButton(tr("&Close"), QDialogButtonBox::RejectRole);
    buttons->addButton(m_start, QDialogButtonBox::AcceptRole);
    auto* layout = new QVBoxLayout(this);
    for (QWidget* widget : QList<QWidget*>{m_choices, m_status, m_problem, m_task}) {
        layout->addWidget(widget);
    }
    layout->addStretch();
    layout->addWidget(buttons);
    layout->setSizeConstraint(QLayout::SetMinimumSize);
    resize(580, 0);

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::startOrStop);
    connect(this, &QDialog::finished, m_task, &TaskBar::stop);
    connect(m_task, &TaskBar::runningChanged, this, &ExportDialog::refresh);
    connect(m_task, &TaskBar::failed, this, [this](const Message& why) { showProblem(messageText(why)); });
    connect(this, &QDialog::finished, &m_estimator, &TaskWorker::cancelAll);
    connect(&m_estimator, &TaskWorker::failed, this, [this](const Message& why) {
        m_size->clear();
        showProblem(messageText(why));
    });
    m_task->start([this, path](const RunControl& control) {
        std::vector<SeriesFiles> all = seriesAt(path);
        return [this, all, opened = openAprSeries(path, all, {}, control)] {
            m_positions = all;
            showSeries(opened);
        };
    });
}

void ExportDialog::buildForm() {
    m_format->addItems({tr("OME-TIFF, for Fiji"), tr("OME-Zarr, a pyramid for napari and Fiji"), tr("HDF5"),
                        tr("Particles, for ParaView")});
    // In the order of OmeZarrVersion.
    m_zarrVersion->addItems({tr("0.4, which most viewers read"), tr("0.5")});
    m_downsampling->addItem(tr("None"), 1);
    m_downsampling->setToolTip(tr("Each voxel is the mean of a cube of the file's voxels"));
    m_uncompressed->setToolTip(
        tr("Compression loses nothing. Without it, other programs can map an OME-TIFF into memory."));
    // In the order of ReconstructionMode.
    m_mode->addItems({tr("Constant: each voxel gets its particle's value"),
                      tr("Smooth: averaged over each particle's width"),
                      tr("Levels: the level of each voxel's particle")});
    m_channels->setMaximumHeight(5 * fontMetrics().height() + 12);
    QPushButton* choose = pushButton(tr("&Browse…"));
    choose->setAutoDefault(false);
    nameWidget(m_format, tr("Format"));
    nameWidget(m_zarrVersion, tr("OME-Zarr version"));
    nameWidget(m_mode, tr("Voxels"));
    nameWidget(m_downsampling, tr("Downsampling"));
    nameWidget(m_size, tr("Size"));
    nameWidget(m_channels, tr("Channels"));
    nameWidget(m_firstTime, tr("First time point"));
    nameWidget(m_lastTime, tr("Last time point"));
    nameWidget(m_output, tr("Save as"));
    m_form->setContentsMargins({});
    m_form->addRow(tr("&Format:"), m_format);
    m_form->addRow(tr("Ve&rsion:"), m_zarrVersion);
    m_form->addRow(QString(), m_uncompressed);
    m_form->addRow(tr("&Voxels:"), m_mode);
    m_form->addRow(tr("&Downsampling:"), m_downsampling);
    m_form->addRow(tr("Crop:"), m_crop);
    m_form->addRow(QString(), makeRegionBoxes());
    m_form->addRow(tr("C&hannels:"), m_channels);
    m_form->addRow(tr("Time points:"), row({m_firstTime, new QLabel(tr("to")), m_lastTime, nullptr}));
    m_form->addRow(tr("Save as:"), row({m_output, choose}));
    m_form->addRow(QString(), m_allPositions);
    m_form->addRow(tr("Size:"), m_size);
    nameWidget(m_allPositions, tr("Export all series"));
    m_form->setRowVisible(m_allPositions, false);
    connect(m_allPositions, &QCheckBox::toggled, this, [this](bool all) {
        // Each file gets its own position's number, so the name should not have the open one's.
        const QString own = toText(m_positions[m_file->description().seriesIndex].name) + "_export";
        if (all && own.contains("_s")) {
            m_output->setText(m_output->text().replace(own, own.left(own.lastIndexOf("_s")) + "_export"));
        }
        refresh();
    });
    m_form->setRowVisible(m_channels, false);
    m_form->setRowVisible(m_firstTime->parentWidget(), false);

    connect(m_format, &QComboBox::currentIndexChanged, this, &ExportDialog::applyFormat);
    connect(m_output, &QLineEdit::textChanged, this, &ExportDialog::followName);
    connect(choose, &QPushButton::clicked, this, &ExportDialog::browse);
    for (QComboBox* box : {m_mode, m_downsampling}) {
        connect(box, &QComboBox::currentIndexChanged, this, &ExportDialog::refresh);
    }
    connect(m_uncompressed, &QCheckBox::toggled, this, &ExportDialog::refresh);
    connect(m_channels, &QListWidget::itemChanged, this, &ExportDialog::refresh);
    connect(m_firstTime, &QSpinBox::valueChanged, m_lastTime, &QSpinBox::setMinimum);
    for (QSpinBox* box : {m_firstTime, m_lastTime}) {
        connect(box, &QSpinBox::valueChanged, this, &ExportDialog::refresh);
    }
}

QWidget* ExportDialog::makeRegionBoxes() {
    const auto choose = [this](const std::optional<Box>& region) {
        setRegion(region);
        Q_EMIT regionEdited(region);
    };
    m_crop->setToolTip(tr("While the file is open in the window, this is its crop box"));
    connect(m_crop, &QCheckBox::clicked, this, [this, choose](bool on) {
        choose(on ? std::optional(Box::whole(m_file->description().shape)) : std::nullopt);
    });
    for (std::size_t axis = 0; axis < boxAxes.size(); ++axis) {
        m_ranges[axis] = new RangeBoxes(QString(QLatin1Char("zyx"[axis])));
        connect(m_ranges[axis], &RangeBoxes::edited, this, [this, choose, axis](Range range) {
            if (std::optional<Box> region = m_region) {
                *region.*boxAxes[axis] = range;
                choose(region);
            }
        });
    }
    return column({m_ranges.begin(), m_ranges.end()}, 3);
}

void ExportDialog::setRegion(const std::optional<Box>& region) {
    if (std::exchange(m_region, region) != region) {
        refresh();
    }
}

void ExportDialog::showRegion() {
    m_crop->setChecked(m_region.has_value());
    m_form->setRowVisible(m_ranges.front()->parentWidget(), m_file && m_region);
    for (std::size_t axis = 0; m_file && m_region && axis < boxAxes.size(); ++axis) {
        const Box whole = Box::whole(m_file->description().shape);
        m_ranges[axis]->setRange(*m_region.*boxAxes[axis], (whole.*boxAxes[axis]).end);
    }
}

void ExportDialog::showSeries(const OpenedSeries& series) {
    const SourceDescription& image = series.image->description();
    for (const int side : pyramidOf(image.shape, 16) | std::views::drop(1)) {
        m_downsampling->addItem(tr("%1 × %1 × %1 voxels become one").arg(side), side);
    }
    for (int index = 0; index < image.channelCount(); ++index) {
        auto* item = new QListWidgetItem(channelTitle(image, index), m_channels);
        item->setCheckState(Qt::Checked);
    }
    m_firstTime->setRange(0, image.timePoints - 1);
    m_lastTime->setRange(0, image.timePoints - 1);
    m_lastTime->setValue(image.timePoints - 1);
    m_form->setRowVisible(m_channels, image.channelCount() > 1);
    m_form->setRowVisible(m_firstTime->parentWidget(), image.timePoints > 1);
    m_allPositions->setText(tr("&All %1 series, a file each").arg(m_positions.size()));
    m_form->setRowVisible(m_allPositions, m_positions.size() > 1);
    m_gaps = series.gaps.empty() ? QString()
                                 : capitalised(series.gaps) + tr(". The others will follow each other.");
    m_file = series.image;
    refresh();
}

void ExportDialog::applyFormat() {
    if (formatOf(m_output->text()) != static_cast<ExportFormat>(m_format->currentIndex())) {
        m_output->setText(withoutSuffix(m_output->text()) + suffixes[m_format->currentIndex()]);
    }
}

void ExportDialog::followName() {
    if (const auto format = formatOf(m_output->text())) {
        m_format->setCurrentIndex(static_cast<int>(*format));
    }
    refresh();
}

void ExportDialog::browse() {
    const QString filter =
        QString("%1 (*%2)").arg(m_format->currentText(), suffixes[m_format->currentIndex()]);
    askWhereToSave(
        this, tr("Export"), m_output->text(), filter,
        [this](const QString& path) { m_output->setText(path); }, false);
}

ExportRequest ExportDialog::request() const {
    ExportRequest request;
    const QString name = typedPath(m_output->text(), m_folder);
    request.output = toPath(formatOf(name) ? name : name + suffixes[m_format->currentIndex()]);
    request.mode = static_cast<ReconstructionMode>(m_mode->currentIndex());
    request.uncompressed = m_uncompressed->isChecked();
    request.region = m_region;
    request.zarrVersion = static_cast<OmeZarrVersion>(m_zarrVersion->currentIndex());
    if (exportFormatOf(request.output) != ExportFormat::ParaView) {
        request.downsampling = m_downsampling->currentData().toInt();
    }
    for (int index = 0; index < m_channels->count(); ++index) {
        if (m_channels->item(index)->checkState() == Qt::Checked) {
            request.channels.push_back(index);
        }
    }
    // Other positions may have more time points, and an empty list takes all of them.
    const bool allTimes = m_firstTime->value() == 0 && m_lastTime->value() == m_lastTime->maximum();
    for (int time = m_firstTime->value(); !allTimes && time <= m_lastTime->value(); ++time) {
        request.times.push_back(time);
    }
    return request;
}

void ExportDialog::refresh() {
    const bool exporting = m_file && m_task->isRunning();
    const auto format = static_cast<ExportFormat>(m_format->currentIndex());
    m_choices->setEnabled(m_file && !exporting);
    m_mode->setEnabled(format != ExportFormat::ParaView);
    m_downsampling->setEnabled(format != ExportFormat::ParaView);
    m_form->setRowVisible(m_zarrVersion, format == ExportFormat::OmeZarr);
    m_form->setRowVisible(m_uncompressed, format == ExportFormat::OmeTiff || format == ExportFormat::OmeZarr);
    m_start->setText(exporting ? tr("&Stop") : tr("&Export"));
    m_start->setEnabled(m_file && !request().channels.empty() && !m_output->text().isEmpty());
    m_status->clear();
    showRegion();
    showProblem(m_gaps);
    estimateSize();
}

void ExportDialog::estimateSize() {
    ExportRequest chosen = request();
    // Only the format matters, so typing a name starts no new estimate.
    chosen.output = std::string("export") + suffixes[m_format->currentIndex()];
    if (!m_file || chosen.channels.empty()) {
        m_estimator.cancelAll();
        m_estimated.reset();
    } else if (std::exchange(m_estimated, chosen) != chosen) {
        m_bytes.reset();
        m_estimator.cancelAll();
        m_estimator.submit(0, [this, file = m_file, chosen](const TaskContext& context) {
            context.deliver([this, bytes = estimateExportBytes(*file, chosen, context.control)] {
                m_bytes = bytes;
                showSize();
            });
        });
    }
    showSize();
}

void ExportDialog::showSize() {
    const std::size_t files = m_allPositions->isChecked() ? m_positions.size() : 1;
    const QString bytes = m_bytes ? tr("about %1").arg(bytesText(files * *m_bytes)) : tr("estimating…");
    try {
        m_size->setText(
            m_estimated
                ? tr("%1 voxels, %2").arg(toText(shapeText(exportedShape(*m_file, *m_estimated))), bytes)
                : QString());
    } catch (const SettingsError&) {
        // The estimate fails for the same reason, and says so.
        m_size->clear();
    }
}

void ExportDialog::startOrStop() {
    if (m_task->isRunning()) {
        m_task->stop();
        return;
    }
    ExportRequest chosen = request();
    std::vector<std::filesystem::path> outputs;
    for (int index = 0; m_allPositions->isChecked() && index < std::ssize(m_positions); ++index) {
        outputs.push_back(exportFileOf(chosen.output, m_positions, index));
    }
    outputs = outputs.empty() ? std::vector{chosen.output} : outputs;
    QStringList existing;
    for (const std::filesystem::path& output : outputs) {
        if (std::error_code ignored; std::filesystem::exists(output, ignored)) {
            existing << toText(output);
        }
    }
    chosen.overwrite = !existing.isEmpty();
    if (chosen.overwrite &&
        !confirm(this, tr("Replace the file?"),
                 tr("%1 already exists.").arg(firstAndMore(existing.front(), existing.size())),
                 tr("Replace"))) {
        return;
    }
    m_task->start([this, file = m_file, all = m_positions, chosen, outputs](const RunControl& control) {
        const std::uintmax_t bytes = exportEach(*file, all, chosen, outputs, control);
        return [this, first = toText(outputs.front()), count = outputs.size(), bytes] {
            m_status->setText(tr("Wrote %1 (%2).").arg(firstAndMore(first, count), bytesText(bytes)));
            Q_EMIT exported(first);
        };
    });
}

void ExportDialog::showProblem(const QString& text) {
    m_problem->setText(text);
    m_problem->setVisible(!text.isEmpty());
}

} // namespace apr::gui
