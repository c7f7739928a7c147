#include "gui/window/result_commands.h"

#include "gui/models/qt_text.h"
#include "gui/widgets/controls/file_dialogs.h"
#include "gui/widgets/results/export_dialog.h"
#include "gui/widgets/results/verify_dialog.h"
#include "gui/widgets/results/verify_set_dialog.h"

namespace apr::gui {

ResultCommands::ResultCommands(StackModel& stack, SettingsModel& settings, const ResultModel& result,
                               const ViewModel& view, LostPlacesModel& places, QWidget* window)
    : m_stack(stack),
      m_settings(settings),
      m_result(result),
      m_view(view),
      m_places(places),
      m_window(window) {
    connect(&stack, &StackModel::descriptionChanged, this, [this] {
        const std::optional<Place> place = std::exchange(m_pendingPlace, std::nullopt);
        if (place && place->file == m_stack.stack().path) {
            jumpTo(*place);
        }
    });
}

std::filesystem::path ResultCommands::fileInView() const {
    const Stack& stack = m_stack.stack();
    return stack.apr ? stack.apr->fileAt(m_view.time()) : m_result.fileAt(m_view.time());
}

void ResultCommands::withFile(const QString& title, const std::function<void(const QString&)>& use) {
    if (const std::filesystem::path file = fileInView(); !file.empty()) {
        use(toText(file));
    } else {
        askForFile(m_window, title, tr("APR files (*.apr)"), use);
    }
}

void ResultCommands::verify() {
    const Stack& stack = m_stack.stack();
    std::vector<std::filesystem::path> files = stack.apr ? stack.aprFiles : m_result.filesOfWholeSource();
    if (files.size() < 2) {
        verifyOneFile();
        return;
    }
    const bool isFolder = stack.apr && !isAprFile(stack.path);
    auto* dialog = new VerifySetDialog(isFolder ? std::vector{stack.path} : files, true, m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &VerifySetDialog::detailsRequested, this, &ResultCommands::verifyOneFile);
    files.push_back(stack.path);
    closeUnlessInView(dialog, std::move(files));
    dialog->show();
}

void ResultCommands::closeUnlessInView(QWidget* report, std::vector<std::filesystem::path> subjects) {
    connect(&m_stack, &StackModel::stackChanged, report, [this, report, subjects = std::move(subjects)] {
        if (std::ranges::count(subjects, m_stack.stack().path) == 0) {
            report->close();
        }
    });
}

void ResultCommands::verifyFiles(const std::vector<std::filesystem::path>& paths) {
    auto* dialog = new VerifySetDialog(paths, false, m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->show();
}

void ResultCommands::verifyOneFile() {
    withFile(tr("Verify an .apr file"), [this](const QString& file) {
        auto* dialog = new VerifyDialog(file, m_window);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &VerifyDialog::placeChosen, this,
                [this, file, dialog](int channel, int time, int z, int y, int x, double loss) {
                    jumpTo({toPath(file), dialog->source(), channel, time, {z, y, x}, loss});
                });
        closeUnlessInView(dialog, {toPath(file)});
        dialog->show();
    });
}

void ResultCommands::exportFile() {
    withFile(tr("Export an .apr file"), [this](const QString& file) {
        auto* dialog = new ExportDialog(file, m_window);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        // The crop box of a stack is what was converted, so the file has nothing else.
        if (m_stack.stack().apr) {
            shareCropBox(*dialog);
        }
        dialog->show();
    });
}

void ResultCommands::shareCropBox(ExportDialog& dialog) {
    dialog.setRegion(m_settings.selection().region);
    // Once another stack is open, the dialog keeps the box that it has.
    const auto isInView = [this, opened = std::weak_ptr(m_stack.stack().apr)] {
        return m_stack.stack().apr && m_stack.stack().apr == opened.lock();
    };
    connect(&m_settings, &SettingsModel::changed, &dialog, [this, isInView, &dialog] {
        if (isInView()) {
            dialog.setRegion(m_settings.selection().region);
        }
    });
    connect(&dialog, &ExportDialog::regionEdited, this, [this, isInView](const std::optional<Box>& region) {
        if (isInView()) {
            m_settings.setRegion(region);
        }
    });
}

void ResultCommands::compareWithOriginal() {
    const Stack& stack = m_stack.stack();
    const std::filesystem::path file = stack.apr->fileAt(m_view.time());
    if (!stack.recordedSource.empty()) {
        m_stack.openWithOriginal(file, stack.recordedSource);
    } else {
        askForImage(m_window, tr("Choose the original"),
                    [this, file](const QString& source) { m_stack.openWithOriginal(file, toPath(source)); });
    }
}

void ResultCommands::jumpTo(Place place) {
    const Stack& stack = m_stack.stack();
    if (const std::optional<int> time = m_result.previewedTime(place.file, place.time)) {
        // The preview equals the file, so the user can stay with the sliders.
        const Box region = m_settings.region();
        place.channel = m_settings.channels()[place.channel];
        place.time = *time;
        place.voxel = {place.voxel[0] + region.z.begin, place.voxel[1] + region.y.begin,
                       place.voxel[2] + region.x.begin};
    } else if (stack.path != place.file || stack.originalPath != place.source) {
        m_stack.openWithOriginal(place.file, place.source);
        m_pendingPlace = place;
        return;
    }
    m_places.show(place.channel, place.time, place.voxel, place.loss);
}

} // namespace apr::gui
