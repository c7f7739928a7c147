#pragma once

#include "gui/models/preview/lost_places_model.h"
#include "gui/models/result_model.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"
#include "gui/models/view_model.h"

class QWidget;

namespace apr::gui {

class ExportDialog;

/// Verify and Export. They act on the open .apr file, or on the one just made from the open stack, and
/// otherwise ask for a file.
class ResultCommands final : public QObject {
    Q_OBJECT

public:
    ResultCommands(StackModel& stack, SettingsModel& settings, const ResultModel& result,
                   const ViewModel& view, LostPlacesModel& places, QWidget* window);

    /// Empty if there is none.
    [[nodiscard]] std::filesystem::path fileInView() const;
    /// An open series of files is verified as a whole, and so are the files just made from all of a stack.
    void verify();
    void verifyFiles(const std::vector<std::filesystem::path>& paths);
    void exportFile();
    /// Opens the .apr file in view together with its source, and asks for that if it has moved.
    void compareWithOriginal();

private:
    struct Place {
        std::filesystem::path file;
        /// What it was verified against.
        std::filesystem::path source;
        int channel = 0;
        int time = 0;
        Voxel voxel{};
        double loss = 0;
    };

    void verifyOneFile();
    /// Over another stack, a report would seem to be about that one.
    void closeUnlessInView(QWidget* report, std::vector<std::filesystem::path> subjects);
    void shareCropBox(ExportDialog& dialog);
    void withFile(const QString& title, const std::function<void(const QString&)>& use);
    void jumpTo(Place place);

    StackModel& m_stack;
    SettingsModel& m_settings;
    const ResultModel& m_result;
    const ViewModel& m_view;
    LostPlacesModel& m_places;
    QWidget* m_window;
    /// Where to jump once its file has opened.
    std::optional<Place> m_pendingPlace;
};

} // namespace apr::gui
