#pragma once

#include "engine/formats/readers/image_series.h"
#include "engine/formats/readers/image_source.h"
#include "gui/models/task_worker.h"

namespace apr {
class AprImage;
}

namespace apr::gui {

/// The opened file.
struct Stack {
    std::filesystem::path path;
    SourceOptions options;
    std::shared_ptr<const ImageSource> source;
    /// Set if `source` is an .apr file or a series of them, which is shown but not tuned.
    std::shared_ptr<const AprImage> apr;
    /// The .apr files of all its positions and time points.
    std::vector<std::filesystem::path> aprFiles;
    /// Why an .apr file is shown without the rest of its series; usually empty.
    Message whyAlone;
    std::vector<std::pair<std::string, std::string>> aprSummary;
    /// What the .apr file was made from, if it was opened together with that.
    std::filesystem::path originalPath;
    std::optional<ImageSeries> original;
    /// Of an .apr file, as recordedSourceOf() gives it.
    std::filesystem::path recordedSource;
    /// What its metadata adds to each .apr file.
    std::uint64_t metadataBytes = 0;
    /// If the file is one plane of a folder, the number of files in that stack; otherwise 0.
    std::size_t filesInFolder = 0;
    bool isSample = false;

    /// The voxels before conversion. Where they are not open, an .apr file's reconstruction stands for them.
    [[nodiscard]] std::shared_ptr<const Volume> originalVolume(int channel, int time) const;
};

/// What the file was made from. Empty if it does not record that, or the source is gone.
[[nodiscard]] std::filesystem::path recordedSourceOf(const AprImage& file);

/// Its name in the file, or such as "Channel 2".
[[nodiscard]] QString channelTitle(const SourceDescription& description, int channel);

/// Opens files in the background. The old stack stays until a new one has opened.
class StackModel final : public QObject {
    Q_OBJECT

public:
    StackModel();

    /// `path` is anything that openSource() takes, a folder of .apr files, or one such file, which brings the
    /// other time points and positions of its source with it.
    void open(const std::filesystem::path& path, const SourceOptions& options = {});
    /// Opens an .apr file beside the source that it was verified against, so that the two can be compared.
    void openWithOriginal(const std::filesystem::path& file, const std::filesystem::path& original);
    /// Generates it in the user's cache folder the first time.
    void openSample();
    /// Opens the same file with the user's corrections.
    void correct(const SourceOptions& options);
    void close();

    [[nodiscard]] bool isOpen() const { return m_stack.source != nullptr; }
    [[nodiscard]] bool isTunable() const { return isOpen() && !m_stack.apr; }
    [[nodiscard]] bool isOpening() const { return !m_worker.isIdle(); }
    [[nodiscard]] const Stack& stack() const { return m_stack; }
    /// A default description while nothing is open.
    [[nodiscard]] const SourceDescription& description() const;

Q_SIGNALS:
    void openingStarted(const QString& name);
    void openingEnded();
    /// Another stack was opened, or the stack was closed. Models reset themselves on this signal, and
    /// announce their new state on descriptionChanged(), by when all have been reset.
    void stackChanged();
    /// Follows stackChanged(), and comes alone when only the voxel size was corrected.
    void descriptionChanged();
    void failed(const apr::Message& message);
    /// In place of failed(), if the fault lies in the file or the options. Other options may open it.
    void openingFailed(const apr::Message& message, const std::filesystem::path& path,
                       const apr::SourceOptions& options);

private:
    void load(Stack request, bool sameVoxels);

    Stack m_stack;
    TaskWorker m_worker;
};

} // namespace apr::gui
