#include "gui/models/stack_model.h"

#include "engine/base/version.h"
#include "engine/formats/apr/apr_series.h"
#include "engine/formats/apr/apr_summary.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/formats/specimen/specimen.h"
#include "engine/jobs/verify/original.h"
#include "gui/models/qt_text.h"
#include "gui/models/stack_search.h"

#include <QStandardPaths>

namespace apr::gui {
namespace {

/// Keeps the decoded chunks around the plane in view, so that the next slice is quick.
constexpr std::size_t chunkCacheBytes = std::size_t{512} << 20;

void openSeries(Stack& stack, const RunControl& control) {
    const std::vector<SeriesFiles> all = seriesAt(stack.path);
    try {
        stack.apr = openAprSeries(stack.path, all, stack.options.series, control).image;
    } catch (const InputError& error) {
        if (!isAprFile(stack.path) || stack.options.series) {
            throw;
        }
        stack.apr = std::make_shared<const AprFile>(stack.path);
        stack.whyAlone = "It is shown without the rest of its series. " + error.message().text();
    }
    if (isAprFile(stack.path) && std::exchange(stack.options.series, std::nullopt)) {
        stack.path = stack.apr->fileAt(0);
    }
    for (const SeriesFiles& series : all) {
        stack.aprFiles.insert(stack.aprFiles.end(), series.files.begin(), series.files.end());
    }
}

Stack opened(Stack stack, const RunControl& control) {
    if (stack.isSample && !std::filesystem::exists(stack.path)) {
        std::filesystem::create_directories(stack.path.parent_path());
        writeSpecimen(stack.path, showcaseSpecimen, control);
    }
    if (isAprFile(stack.path) || isAprFolder(stack.path)) {
        if (stack.originalPath.empty()) {
            openSeries(stack, control);
        } else {
            const auto file = std::make_shared<const AprFile>(stack.path);
            stack.apr = file;
            stack.original =
                originalOf(*file, *openAsConverted(*file, stack.originalPath, {}, chunkCacheBytes)).series;
        }
        stack.source = stack.apr;
        stack.recordedSource = recordedSourceOf(*stack.apr);
        stack.aprSummary = aprSummary(*stack.apr);
    } else {
        stack.source = openSource(stack.path, stack.options, chunkCacheBytes);
        stack.metadataBytes = storedMetadataBytes(stack.source->description());
        stack.filesInFolder = filesInFolderOf(stack.source->description());
    }
    return stack;
}

} // namespace

std::shared_ptr<const Volume> Stack::originalVolume(int channel, int time) const {
    // Channels that pyapr has added to the file have no original.
    return original && channel < std::ssize(original->channels) ? original->channels[channel].timePoints[time]
                                                                : source->volume(channel, time);
}

std::filesystem::path recordedSourceOf(const AprImage& file) {
    const std::filesystem::path source = file.facts().origin.value_or(AprOrigin()).path;
    std::error_code ignored;
    return std::filesystem::exists(sourceLocation(source), ignored) ? source : "";
}

QString channelTitle(const SourceDescription& description, int channel) {
    const std::string& name = description.channels[channel].name;
    return name.empty() ? StackModel::tr("Channel %1").arg(channel) : QString::fromStdString(name);
}

StackModel::StackModel() {
    connect(&m_worker, &TaskWorker::failed, this, &StackModel::failed);
    connect(&m_worker, &TaskWorker::taskEnded, this, &StackModel::openingEnded);
}

void StackModel::open(const std::filesystem::path& path, const SourceOptions& options) {
    Stack request;
    request.path = std::filesystem::absolute(path);
    if (!request.path.has_filename()) {
        request.path = request.path.parent_path();
    }
    request.options = options;
    load(request, false);
}

void StackModel::openWithOriginal(const std::filesystem::path& file, const std::filesystem::path& original) {
    Stack request;
    request.path = file;
    request.originalPath = original;
    load(request, false);
}

void StackModel::openSample() {
    Stack request;
    request.path =
        toPath(QStandardPaths::writableLocation(QStandardPaths::CacheLocation)) / version() / "sample.tif";
    request.isSample = true;
    load(request, false);
}

void StackModel::correct(const SourceOptions& options) {
    Stack request = m_stack;
    request.options.voxelSizeUm = options.voxelSizeUm;
    const bool sameVoxels = request.options == options;
    request.options = options;
    load(request, sameVoxels);
}

void StackModel::close() {
    m_worker.cancelAll();
    m_stack = {};
    Q_EMIT openingEnded();
    Q_EMIT stackChanged();
    Q_EMIT descriptionChanged();
}

const SourceDescription& StackModel::description() const {
    static const SourceDescription none;
    return isOpen() ? m_stack.source->description() : none;
}

void StackModel::load(Stack request, bool sameVoxels) {
    m_worker.cancelAll();
    m_worker.submit(0, [this, request, sameVoxels](const TaskContext& context) {
        try {
            context.deliver([this, stack = opened(request, context.control), sameVoxels] {
                m_stack = stack;
                if (!sameVoxels) {
                    Q_EMIT stackChanged();
                }
                Q_EMIT descriptionChanged();
            });
        } catch (const Error& error) {
            context.deliver([this, message = error.message(), request] {
                Q_EMIT openingFailed(message, request.path, request.options);
            });
        }
    });
    Q_EMIT openingStarted(toText(request.path.filename()));
}

} // namespace apr::gui
