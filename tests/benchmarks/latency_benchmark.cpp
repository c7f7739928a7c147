#include "engine/cuda/cuda_gpus.h"
#include "engine/formats/specimen/specimen.h"
#include "gui/models/qt_text.h"
#include "gui/models/queue/queue_model.h"
#include "gui/models/workspace.h"
#include "tests/benchmarks/timing.h"

#include <QCommandLineParser>
#include <QCoreApplication>
#include <QTemporaryDir>
#include <fmt/format.h>

using namespace apr;
using namespace apr::benchmark;
using namespace apr::gui;

namespace {

/// Records the longest time that one event has held this thread.
class WatchedApplication final : public QCoreApplication {
public:
    using QCoreApplication::QCoreApplication;

    bool notify(QObject* receiver, QEvent* event) override {
        bool handled = false;
        hold([&] { handled = QCoreApplication::notify(receiver, event); });
        return handled;
    }

    void hold(const std::function<void()>& work) {
        longestSeconds = std::max(longestSeconds, secondsOf(work));
    }

    double longestSeconds = 0;
};

class Benchmark {
public:
    using Condition = std::function<bool()>;
    using Stage = std::pair<std::string, Condition>;

    Benchmark(WatchedApplication& application, const QCommandLineParser& options)
        : m_application(application),
          m_repeats(options.value("repeats").toInt()),
          m_onCard(options.value("backend") == "cuda"),
          m_part(options.value("only")),
          m_queue(m_onCard ? cudaGpus() : Gpus{}),
          m_workspace({m_onCard ? cudaGpus() : Gpus{}, {}, [this] { return m_queue.giveWay(); }}) {
        const QStringList pane = options.value("pane").split(',');
        m_workspace.view.setPaneSize({pane.value(0).toInt(), pane.value(1).toInt()});
        m_workspace.view.setLayout(options.isSet("compare") ? Layout::Two : Layout::Four);
        const auto fail = [this](const Message& message) { m_failure = messageText(message); };
        QObject::connect(&m_workspace.stack, &StackModel::failed, fail);
        QObject::connect(&m_workspace.stack, &StackModel::openingFailed, fail);
        QObject::connect(&m_workspace.preview.worker(), &PreviewWorker::cardFailed, fail);
        QObject::connect(&m_workspace.preview.worker().tasks(), &TaskWorker::failed, fail);
    }

    /// With an `output`, conversions to it keep the queue busy from the opening on.
    void run(const std::filesystem::path& file, const std::filesystem::path& output) {
        measureOpening(file);
        if (m_part == "projection") {
            measureProjections();
        }
        if (m_part == "aim" || m_part == "curve") {
            measureAiming();
        }
        if (!m_part.isEmpty()) {
            return;
        }
        if (!output.empty()) {
            keepConverting(output);
        }
        const PreviewModel& preview = m_workspace.preview;
        SettingsModel& settings = m_workspace.settings;
        const Condition view = [this] { return isViewCurrent(); };
        const Condition count = [&] { return isViewCurrent() && preview.countsAreCurrent(); };
        const Condition cost = [&] { return preview.costIsCurrent(); };
        const auto vary = [&settings](ParameterId id, float around) {
            return [&settings, id, around](int run) {
                settings.set(id, around * (1 + 0.02F * static_cast<float>(run + 1)));
            };
        };
        const float gradient = preview.thresholds(0)->thresholds.gradient;
        measure(vary(ParameterId::GradientThreshold, gradient),
                {{"Threshold: view and count", count}, {"Threshold: size and error", cost}});
        measure(vary(ParameterId::RelativeError, 0.1F), {{"E: view and count", count}});
        measure(vary(ParameterId::Smoothing, 3),
                {{"λ: view", view}, {"λ: count", count}, {"λ: size and error", cost}});
        measureZoomedIn(vary(ParameterId::Smoothing, 4), view, count);
        for (const auto orientation : {Orientation::XY, Orientation::XZ, Orientation::YZ}) {
            m_workspace.view.setOrientation(orientation);
            const PlaneAxes axes = axesOf(orientation);
            measure(
                [this](int) {
                    m_workspace.view.setSlice((m_workspace.view.slice() + 1) % m_workspace.view.sliceCount());
                },
                {{fmt::format("Next slice, {}{}", axisLetter(axes.column), axisLetter(axes.row)), view}});
        }
        fmt::print("{:<28}{:8.1f} ms\n", "Longest hold of the thread", 1000 * m_application.longestSeconds);
        const Shape shape = m_workspace.stack.description().shape;
        fmt::print("{}×{}×{} on {}, {:.1f} voxels per particle, {} count\n", shape.z, shape.y, shape.x,
                   preview.backendName().toStdString(), preview.counts()->voxelsPerParticle,
                   preview.counts()->exact ? "exact" : "estimated");
    }

private:
    [[nodiscard]] bool isViewCurrent() const {
        const auto& first = m_workspace.pictures.picture(0);
        const Frame wanted = Frame::of(m_workspace.view.visibleCut(0), 0, 0);
        return m_workspace.preview.slicesAreCurrent() && m_workspace.pictures.isIdle() &&
               first->scene.image->frame == wanted;
    }

    void waitFor(const Condition& done) {
        while (!done()) {
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
            if (!m_failure.isEmpty()) {
                throw Error(m_failure.toStdString());
            }
        }
    }

    void keepConverting(const std::filesystem::path& output) {
        Job job = m_workspace.settings.job(output);
        job.overwrite = true;
        m_queue.add(job);
        QObject::connect(
            &m_queue, &QueueModel::jobFinished, &m_queue, [this, job] { m_queue.add(job); },
            Qt::QueuedConnection);
    }

    void measureOpening(const std::filesystem::path& file) {
        const Condition picture = [this] {
            const auto& first = m_workspace.pictures.picture(0);
            return first && first->scene.image;
        };
        const Condition computed = [this] {
            const auto& second = m_workspace.pictures.picture(1);
            return second && second->scene.layer;
        };
        const Condition estimate = [this] {
            m_firstRatio = m_workspace.preview.counts().value_or(ParticleCounts()).voxelsPerParticle;
            return m_workspace.preview.counts().has_value();
        };
        const Condition view = [this] { return isViewCurrent(); };
        const Condition count = [this] {
            if (m_onCard && cudaGpus().count() == 0) {
                throw DeviceError("There is no usable card.");
            }
            return m_workspace.preview.countsAreCurrent() &&
                   (!m_onCard || m_workspace.preview.backendName() != "CPU");
        };
        std::vector<Stage> stages{{"Open: first picture", picture},
                                  {"Open: something computed", computed},
                                  {"Open: first estimate", estimate}};
        if (m_part != "start") {
            stages.insert(stages.end(), {{"Open: whole view", view}, {"Open: count", count}});
        }
        measure([&](int) { m_workspace.stack.open(file); }, stages, [this] { m_workspace.stack.close(); });
        fmt::print("Voxels per particle: {:.2f} at first, then {:.2f}\n", m_firstRatio,
                   m_workspace.preview.counts()->voxelsPerParticle);
    }

    void measureZoomedIn(const std::function<void(int)>& change, const Condition& view,
                         const Condition& count) {
        const double before = m_workspace.view.zoom();
        m_workspace.view.setZoom(4);
        measure(change, {{"λ at 400%: view", view}, {"λ at 400%: count", count}});
        m_workspace.view.setZoom(before);
    }

    /// Each run has other thresholds, so that nothing is kept from the last.
    void measureAiming() {
        SettingsModel& settings = m_workspace.settings;
        const PreviewModel& preview = m_workspace.preview;
        CurvesModel& curves = m_workspace.curves;
        const double ratio = preview.counts()->voxelsPerParticle;
        measure([&](int) { curves.setTradeOffsWanted(true); },
                {{"Curve of error against size", [this] { return m_workspace.isIdle(); }}},
                [&, error = 0.1F]() mutable {
                    curves.setTradeOffsWanted(false);
                    settings.set(ParameterId::RelativeError, error *= 1.02F);
                });
        curves.setTradeOffsWanted(false);
        if (m_part == "aim") {
            measure(
                [&](int run) {
                    settings.set(ParameterId::TargetRatio, static_cast<float>(ratio * (2 << run)));
                },
                {{"Target ratio: view and count",
                  [&] { return isViewCurrent() && preview.countsAreCurrent(); }}});
            return;
        }
        for (const TradeOff& point : curves.tradeOffs()) {
            settings.takeThresholdsOf(point.settings);
            waitFor([&] { return preview.costIsCurrent(); });
            fmt::print("Point of {:10} bytes, error {:6.2f}; when picked {:10} bytes, error {:6.2f}\n",
                       point.cost.fileBytes, point.cost.rmsInNoise, preview.cost()->fileBytes,
                       preview.cost()->rmsInNoise);
        }
    }

    /// Each run has one plane fewer, so that nothing is kept from the last.
    void measureProjections() {
        ViewModel& view = m_workspace.view;
        const auto shows = [&](int pane, std::shared_ptr<const Slice> PaneScene::* part) {
            return [this, &view, pane, part] {
                const std::shared_ptr<const Slice>& slice = m_workspace.pictures.picture(pane)->scene.*part;
                return slice && slice->frame.depth == view.visibleCut(pane).depth && !slice->image.unfinished;
            };
        };
        measure(
            [&](int run) {
                view.setSlab(view.sliceCount() - run);
                view.setProjecting(true);
            },
            {{"Projection: original", shows(0, &PaneScene::image)},
             {"Projection: reconstruction", shows(1, &PaneScene::layer)}});
    }

    /// Prints how long after `change` each condition holds, in turn.
    void measure(
        const std::function<void(int)>& change, const std::vector<Stage>& stages,
        const std::function<void()>& prepare = [] {}) {
        std::vector<std::vector<double>> seconds(stages.size());
        for (int run = 0; run < m_repeats; ++run) {
            prepare();
            waitFor([this] { return m_workspace.isIdle(); });
            double elapsed = secondsOf([&] { m_application.hold([&] { change(run); }); });
            for (std::size_t stage = 0; stage < stages.size(); ++stage) {
                elapsed += secondsOf([&] { waitFor(stages[stage].second); });
                seconds[stage].push_back(elapsed);
            }
        }
        for (std::size_t stage = 0; stage < stages.size(); ++stage) {
            fmt::print("{:<28}{:8.1f} ms   (first {:.1f}, slowest {:.1f})\n", stages[stage].first,
                       1000 * median(seconds[stage]), 1000 * seconds[stage].front(),
                       1000 * std::ranges::max(seconds[stage]));
        }
    }

    WatchedApplication& m_application;
    int m_repeats;
    bool m_onCard;
    QString m_part;
    double m_firstRatio = 0;
    QString m_failure;
    QueueModel m_queue;
    Workspace m_workspace;
};

} // namespace

int main(int argc, char** argv) try {
    WatchedApplication application(argc, argv);
    QCommandLineParser options;
    options.setApplicationDescription(
        "Times the window's models, from a change until the pictures are ready for VTK.");
    options.addHelpOption();
    options.addPositionalArgument(
        "stack", "A file; without one, the sample is written to a temporary folder.", "[stack]");
    options.addOptions(
        {{"backend", "cpu or cuda.", "name", "cpu"},
         {"shape", "Of the sample.", "Z,Y,X", "256,512,512"},
         {"pane", "The size of each pane in pixels.", "W,H", "512,512"},
         {"compare", "Show before and after, and the levels, in place of the four default panes."},
         {"only",
          "start: up to the first estimate; opening: up to the count. After the opening, projection: the "
          "maximum projection; aim: the curve and a target ratio; curve: how near the curve's points are.",
          "part"},
         {"converting", "Keep a conversion running meanwhile."},
         {"repeats", "Runs, of which the median counts.", "count", "9"}});
    options.process(application);

    const QTemporaryDir folder;
    const std::filesystem::path file =
        toPath(options.positionalArguments().value(0, folder.filePath("sample.tif")));
    if (options.positionalArguments().empty()) {
        const QStringList shape = options.value("shape").split(',');
        writeSpecimen(file, {{shape.value(0).toInt(), shape.value(1).toInt(), shape.value(2).toInt()}});
    }
    Benchmark(application, options)
        .run(file, options.isSet("converting") ? toPath(folder.filePath("out.apr")) : "");
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
