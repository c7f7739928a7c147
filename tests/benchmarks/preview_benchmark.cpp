#include "engine/cuda/cuda_gpus.h"
#include "engine/formats/readers/image_source.h"
#include "engine/tuning/preview/preview.h"
#include "tests/benchmarks/timing.h"

#include <fmt/format.h>

#include <string>

// Times the preview engine as a window with four panes of 800 × 600 pixels uses it.

namespace {

using namespace apr;
using benchmark::median;
using benchmark::secondsOf;

constexpr int repeats = 9;

void report(std::string_view name, double seconds) {
    fmt::print("{:52} {:9.1f} ms\n", name, 1e3 * seconds);
}

class Session {
public:
    Session(const char* file, bool onCard, std::size_t memoryBytes) {
        report("open to first picture", secondsOf([&] {
                   const ImageSeries series = selectSeries(*openSource(file));
                   m_cut.position = series.shape().z / 2;
                   m_depth = series.shape().z;
                   m_preview.emplace(series, memoryBytes);
                   show({Layer::Original});
                   static_cast<void>(m_preview->histogram(Layer::Original, 0));
               }));
        if (onCard) {
            m_preview->setBackend(cudaGpus().open(0));
        }
        report("automatic thresholds", secondsOf([&] { static_cast<void>(m_preview->thresholds()); }));
        report("first levels in view", secondsOf([&] { show({Layer::Levels}); }));
        ParticleCounts counts;
        report("first count", secondsOf([&] { counts = m_preview->counts(); }));
        fmt::print("{}: {} particles, {}\n", m_preview->backend().name(), counts.total,
                   counts.exact ? "exact" : "estimated");
    }

    void timeChanges() {
        timeEach("threshold: levels in view and count", [&](int turn) {
            m_settings.thresholds.gradient = 2 + 0.1F * static_cast<float>(turn);
            m_preview->setSettings(m_settings);
            show({Layer::Levels});
            static_cast<void>(m_preview->counts());
        });
        std::vector<double> views;
        timeEach("smoothing: the view, then the count", [&](int turn) {
            m_settings.method.fields.smoothing = 2 + 0.3F * static_cast<float>(turn);
            m_preview->setSettings(m_settings);
            views.push_back(secondsOf([&] { show({Layer::Gradient, Layer::Scale, Layer::Levels}); }));
            static_cast<void>(m_preview->counts());
        });
        report("smoothing: the view alone", median(views));
    }

    void timeSlices() {
        const auto nextSlice = [&](std::string_view name, std::initializer_list<Layer> layers) {
            timeEach(name, [&](int) {
                m_cut.position = (m_cut.position + 1) % m_depth;
                show(layers);
            });
        };
        nextSlice("next slice: original, gradient, scale, levels",
                  {Layer::Original, Layer::Gradient, Layer::Scale, Layer::Levels});
        nextSlice("next slice: smoothed, reconstruction, error",
                  {Layer::Smoothed, Layer::Reconstruction, Layer::Error});
        m_cut.orientation = Orientation::YZ;
        nextSlice("next YZ slice: original, gradient, scale, levels",
                  {Layer::Original, Layer::Gradient, Layer::Scale, Layer::Levels});
    }

    void timeFigures() {
        Preview& preview = *m_preview;
        timeEach("file size and error", [&](int) { static_cast<void>(preview.cost(0)); });
        timeEach("histogram of a field",
                 [&](int) { static_cast<void>(preview.histogram(Layer::Gradient, 0)); });
        report("noise profile", secondsOf([&] { static_cast<void>(preview.noiseProfile(0)); }));
        report("curve of error against size", secondsOf([&] { static_cast<void>(preview.tradeOffs(0)); }));
        report("a million particles for 3D",
               secondsOf([&] { static_cast<void>(preview.particleCloud(0, 1'000'000)); }));
        report("reconstruction for 3D", secondsOf([&] {
                   static_cast<void>(preview.reducedVolume(Layer::Reconstruction, 0, 1 << 24, 512));
               }));
        m_settings.thresholds = {};
        for (const auto& [name, ratio] :
             {std::pair("target ratio", 60.0F), {"another target ratio", 50.0F}}) {
            m_settings.targetRatio = ratio;
            preview.setSettings(m_settings);
            report(name, secondsOf([&] { static_cast<void>(preview.thresholds()); }));
        }
    }

private:
    void show(std::initializer_list<Layer> layers) {
        for (const Layer layer : layers) {
            static_cast<void>(m_preview->slice(layer, 0, m_cut));
        }
    }

    static void timeEach(std::string_view name, const std::function<void(int)>& work) {
        int turn = 0;
        report(name, benchmark::medianSeconds(repeats, [&] { work(turn++); }));
    }

    std::optional<Preview> m_preview;
    Settings m_settings;
    Cut m_cut{.screenWidth = 800, .screenHeight = 600};
    int m_depth = 1;
};

} // namespace

int main(int count, char** words) {
    if (count < 2) {
        fmt::print("usage: preview_benchmark STACK [cpu|cuda] [MiB of memory]\n");
        return 2;
    }
    Session session(words[1], count > 2 && std::string_view(words[2]) == "cuda",
                    (count > 3 ? std::stoull(words[3]) : 8192) << 20);
    session.timeChanges();
    session.timeSlices();
    session.timeFigures();
}
