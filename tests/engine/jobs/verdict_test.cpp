#include "engine/formats/apr/apr_file.h"
#include "engine/formats/apr/apr_summary.h"
#include "engine/formats/export/image_writers.h"
#include "engine/jobs/opened_job.h"
#include "engine/jobs/verify/verify.h"
#include "engine/tuning/preview/preview.h"
#include "tests/support/job_support.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QTest>
#include <fmt/format.h>
#include <tiffio.h>

#include <random>

using namespace apr;
using namespace apr::test;
namespace fs = std::filesystem;

namespace {

using Values = std::function<double(int z, int y, int x)>;

/// Spots of one voxel to a few, faint to bright, with noise of `dark` that grows with the brightness by
/// `slope`.
std::shared_ptr<const Volume> spots(Shape shape, VoxelType type, unsigned seed, double dark = 5,
                                    double slope = 1, double scale = 1) {
    std::mt19937 random(seed);
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    std::vector<double> signal(shape.count());
    for (int spot = 0; spot <= shape.count() / 3000; ++spot) {
        const Shape at{below(shape.z), below(shape.y), below(shape.x)};
        const int side = 1 + below(4) * below(3);
        const double height = std::max(dark, 1.0) * (2 + below(30));
        for (int i = 0; i < side * side * side; ++i) {
            const int z = std::min(at.z + i / side / side, shape.z - 1);
            const int y = std::min(at.y + i / side % side, shape.y - 1);
            signal[(z * shape.y + y) * shape.x + std::min(at.x + i % side, shape.x - 1)] = height;
        }
    }
    std::normal_distribution<double> noise;
    auto next = signal.begin();
    return makeVolume(shape, type, [&](int, int, int) {
        const double own = *next++;
        return scale *
               (4 * dark + own + noise(random) * std::sqrt(dark * dark + (dark > 0 ? slope * own : 0)));
    });
}

std::shared_ptr<const Volume> replaced(const Volume& volume, const std::function<bool(int, int, int)>& where,
                                       double value) {
    const std::vector<float> voxels = voxelsAsFloats(volume);
    auto next = voxels.begin();
    return makeVolume(volume.shape(), volume.type(), [&](int z, int y, int x) {
        const double own = *next++;
        return where(z, y, x) ? value : own;
    });
}

std::shared_ptr<BlobSource> sourceOf(std::vector<std::shared_ptr<const Volume>> volumes, int channels = 1) {
    auto source = std::make_shared<BlobSource>(Shape{1, 1, 1}, volumes[0]->type(), channels,
                                               static_cast<int>(volumes.size()) / channels);
    source->facts.shape = volumes[0]->shape();
    source->volumes = std::move(volumes);
    return source;
}

fs::path written(const fs::path& path, const ImageSource& source) {
    SafeOutput output(path, true);
    writeOmeTiff(output, source);
    output.commit();
    return path;
}

fs::path writeMask(const fs::path& path, Shape shape) {
    return written(path, *sourceOf({makeVolume(shape, VoxelType::UInt8, [&](int z, int y, int x) {
                       return 3 * (x + y - z) <= 2 * (shape.x + shape.y);
                   })}));
}

Job jobFor(const JobFolder& folder, std::shared_ptr<const ImageSource> source) {
    Job job;
    job.input = "spots.tif";
    job.image = std::move(source);
    job.output = folder / "spots.apr";
    job.overwrite = job.singleFile = job.verify = true;
    return job;
}

QString notesOf(const JobStatus& status) {
    QStringList notes;
    for (const Message& note : status.outcome.notes) {
        notes << QString::fromStdString(note.text());
    }
    return notes.join('\n');
}

constexpr Shape wideShape{12, 64, 96};

template <class Element>
void writeWideTiff(const fs::path& path, const Values& values) {
    const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(TIFFOpen(path.c_str(), "w"), TIFFClose);
    std::vector<Element> row(wideShape.x);
    for (int z = 0; z < wideShape.z; ++z) {
        TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, wideShape.x);
        TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, wideShape.y);
        TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sizeof(Element)));
        TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT,
                     std::is_floating_point_v<Element> ? SAMPLEFORMAT_IEEEFP
                     : std::is_signed_v<Element>       ? SAMPLEFORMAT_INT
                                                       : SAMPLEFORMAT_UINT);
        for (int y = 0; y < wideShape.y; ++y) {
            for (int x = 0; x < wideShape.x; ++x) {
                row[x] = static_cast<Element>(values(z, y, x));
            }
            TIFFWriteScanline(tiff.get(), row.data(), y);
        }
        TIFFWriteDirectory(tiff.get());
    }
}

} // namespace

class VerdictTest : public QObject {
    Q_OBJECT

private slots:
    void theDefaultLosesNothing() {
        const JobFolder folder;
        const std::array types{VoxelType::UInt8, VoxelType::UInt16, VoxelType::Float32};
        const int cases = qEnvironmentVariableIsSet("APR_RANDOM_CASES")
                              ? qEnvironmentVariableIntValue("APR_RANDOM_CASES")
                              : 120;
        for (int seed = 0; seed < cases; ++seed) {
            std::mt19937 random(seed);
            const auto below = [&](int end) { return static_cast<int>(random() % end); };
            const auto length = [&](int most) {
                return 1 + below(std::array{1, 5, most, most, most}[below(5)]);
            };
            const Shape shape{length(40), length(90), length(150)};
            const VoxelType type = types[seed % 3];
            const int channels = 1 + below(3) / 2;
            std::vector<std::shared_ptr<const Volume>> volumes(channels * (1 + below(3) / 2 * 2));
            for (auto& volume : volumes) {
                const double dark = std::array{0.0, 0.4, 1.0, 2.0, 6.0, 40.0}[below(6)];
                const double scale = type == VoxelType::Float32 ? std::pow(-10.0, below(41) - 20) : 1;
                const double slope = below(4);
                volume = spots(shape, type, random(), dark, slope, scale);
                if (type == VoxelType::Float32 && below(2) == 0) {
                    const int edge = below(shape.x);
                    volume = replaced(
                        *volume, [&](int z, int y, int x) { return x < edge || (z + 7 * y + x) % 211 == 0; },
                        NAN);
                    volume = replaced(
                        *volume, [](int z, int y, int x) { return (z / 2 + y / 2 + 5 * (x / 2)) % 97 == 9; },
                        -HUGE_VAL);
                }
            }
            Job job = jobFor(folder, sourceOf(volumes, channels));
            job.settings = Settings::defaultsOf(std::array{Preset::Faint, Preset::Faint, Preset::Faint,
                                                           Preset::Compact, Preset::Lossless}[seed % 5]);
            job.settings.mask = below(4) == 0 ? writeMask(folder / "mask.tif", shape) : "";
            job.withTree = below(4) > 0;
            const JobOutcome outcome = runAlone(job).outcome;
            const std::string found =
                outcome.error.empty() ? verdictText(outcome.verdict) : outcome.error.text();
            QVERIFY2(found == "nothing above the noise was lost",
                     fmt::format("seed {}: {}", seed, found).c_str());
            const AprFile file(job.output);
            for (int index = 0; index < std::ssize(volumes); ++index) {
                const auto isAlike = [exact = job.settings.preset == Preset::Lossless &&
                                              job.settings.mask.empty()](float a, float b) {
                    return a == b || (std::isnan(a) && std::isnan(b)) ||
                           (!exact && std::isfinite(a) && std::isfinite(b));
                };
                QVERIFY2(std::ranges::equal(voxelsAsFloats(*volumes[index]),
                                            voxelsAsFloats(*file.volume(index % channels, index / channels)),
                                            isAlike),
                         fmt::format("seed {}", seed).c_str());
            }
        }
    }

    void countsWhatThePreviewCounts_data() {
        QTest::addColumn<float>("guard");
        QTest::addColumn<float>("quantize");
        QTest::addColumn<bool>("restricted");
        QTest::newRow("guard off") << Settings::guardOff << 0.0F << false;
        QTest::newRow("guard off, mask and threshold") << Settings::guardOff << 0.0F << true;
        QTest::newRow("high K") << 14.0F << 0.0F << false;
        QTest::newRow("high K, quantized") << 14.0F << 1.0F << true;
        QTest::newRow("coarsely quantized") << defaultGuard << 8.0F << false;
    }

    void countsWhatThePreviewCounts() {
        QFETCH(float, guard);
        QFETCH(float, quantize);
        QFETCH(bool, restricted);
        const JobFolder folder;
        for (const auto& [shape, type] : {std::pair{Shape{37, 70, 91}, VoxelType::UInt16},
                                          {{1, 301, 333}, VoxelType::UInt8},
                                          {{20, 67, 80}, VoxelType::Float32}}) {
            const auto source = sourceOf({spots(shape, type, 1), spots(shape, type, 2, 3)});
            if (type == VoxelType::Float32) {
                source->volumes[1] =
                    replaced(*source->volumes[1], [](int z, int y, int) { return z >= 10 && y < 6; }, NAN);
            }
            Job job = jobFor(folder, source);
            job.settings.guard = guard;
            job.settings.quantize = quantize > 0 ? std::optional(quantize) : std::nullopt;
            job.settings.mask = restricted ? writeMask(folder / "mask.tif", shape) : "";
            job.settings.thresholds.intensity = restricted ? std::optional(13.0F) : std::nullopt;
            const JobOutcome outcome = runAlone(job).outcome;
            QCOMPARE(outcome.error.text(), "");
            const ChannelReport report = verifyApr(job.output, source.get()).channels.at(0);
            QVERIFY(report.error.lostPlaces > 0U);
            QCOMPARE(outcome.verdict.at(0).error.lostPlaces, report.error.lostPlaces);

            Preview preview(selectSeries(*source), std::size_t{1} << 30);
            preview.setSettings(job.settings);
            float worst = 0;
            for (int time = 0; time < 2; ++time) {
                preview.setTime(time);
                const LostPlaces shown = preview.lostPlaces(0);
                QCOMPARE(report.lostPerTimePoint.at(time), shown.count);
                worst = shown.count > 0 && std::abs(shown.worst[0].excess) > std::abs(worst)
                            ? shown.worst[0].excess
                            : worst;
            }
            QCOMPARE(report.error.worstLoss, worst);

            const ChannelReport inBands = verifyApr(job.output, source.get(), {1, {}}).channels.at(0);
            QCOMPARE(inBands.lostPerTimePoint, report.lostPerTimePoint);
            QCOMPARE(inBands.places.back().inNoise, report.places.back().inNoise);
            QCOMPARE(inBands.error.rmse, report.error.rmse);
        }
    }

    void aLimitOnLossesKeepsTheOlderFile() {
        const JobFolder folder;
        const Shape shape{20, 60, 70};
        Job job = jobFor(
            folder, sourceOf({spots(shape, VoxelType::UInt16, 1, 0), spots(shape, VoxelType::UInt16, 2)}, 2));
        job.input = written(folder / "spots.tif", *std::exchange(job.image, nullptr));
        job.settings.steeringChannels = {0};
        job.verify = false;
        job.maxLost = 1000;
        const std::vector<ChannelVerdict> verdict = runAlone(job).outcome.verdict;
        QCOMPARE(verdict.at(0).error.lostPlaces, 0U);
        const std::uint64_t lost = verdict.at(1).error.lostPlaces.value_or(0);
        QVERIFY(verdictText(verdict).starts_with(
            fmt::format("detail was lost in {} places of channel 1, at worst", lost)));
        QCOMPARE(AprFile(job.output).facts().measuredErrors.at(1), verdict[1].error);
        QVERIFY(std::ranges::any_of(aprSummary(AprFile(job.output)), [&](const SummaryLine& line) {
            const auto& [label, text] = line;
            return text == verdictText(std::span(verdict).last(1));
        }));

        const QByteArray older = bytesOf(job.output);
        job.maxLost = lost - 1;
        QVERIFY(QString::fromStdString(runAlone(job).outcome.error.text())
                    .contains("it was not written, as detail was lost"));
        job.skipExisting = true;
        QCOMPARE(runAlone(job).state, JobState::Failed);
        QCOMPARE(bytesOf(job.output), older);
        job.maxLost = lost;
        QCOMPARE(runAlone(job).state, JobState::Skipped);

        QCOMPARE(verifyApr(job.output, job.input, {.source = {}, .maxLost = lost}).fault, "");
        const VerifyReport refused = verifyApr(job.output, job.input, {.source = {}, .maxLost = lost - 1});
        QVERIFY(!refused.passed() && refused.channels.size() == 2);
        QVERIFY(!verifyApr(job.output, nullptr, {.source = {}, .maxLost = lost}).passed());
    }

    void anOutputOfRelease1IsSkippedWithANote() {
        const JobFolder folder;
        Job job = folder.addJob("a");
        job.skipExisting = true;
        const OpenedJob opened = openJob(job);
        AprRecord record = recordOf(*opened.source);
        // As release 1.0 ends it for this shape and its defaults.
        record.fingerprint = opened.fingerprintOfInput() + "6c7f0730-0";
        writeApr(job.output, *opened.source, record);
        const JobStatus skipped = runAlone(job);
        QCOMPARE(skipped.state, JobState::Skipped);
        QVERIFY(notesOf(skipped).contains("The default now keeps more"));
        fs::remove(job.output);
        QCOMPARE(runAlone(job).state, JobState::Done);
        QCOMPARE(notesOf(runAlone(job)), "");
    }

    void aMaskThatIsGoneExcusesNothing() {
        const JobFolder folder;
        Job job = jobFor(folder, sourceOf({spots({20, 60, 70}, VoxelType::UInt16, 1)}));
        job.settings.mask = writeMask(folder / "mask.tif", {20, 60, 70});
        QCOMPARE(lostPlacesOf(runAlone(job).outcome.verdict), 0U);
        fs::remove(job.settings.mask);
        const VerifyReport report = verifyApr(job.output, job.image.get());
        QVERIFY(report.passed() && lostPlacesOf(report.verdict()) > 0U);
        QVERIFY(std::ranges::any_of(report.findings, [](const Message& finding) {
            return finding.cause.starts_with("What a mask left out counts as lost");
        }));
    }

    void aNanThatDoesNotComeBackIsLost() {
        const JobFolder folder;
        const auto flat = makeVolume({32, 64, 64}, VoxelType::Float32, [](int, int, int) { return 7; });
        // A whole cell of side 2 sets no limits, unlike a single voxel.
        for (const int side : {1, 2}) {
            const auto source = sourceOf({replaced(
                *flat,
                [&](int z, int y, int x) {
                    return z / side == 10 / side && y / side == 20 / side && x / side == 4 / side;
                },
                NAN)});
            Job job = jobFor(folder, source);
            job.settings.guard = Settings::guardOff;
            job.settings.thresholds.gradient = 1000;
            const MeasuredError error = runAlone(job).outcome.verdict.at(0).error;
            QCOMPARE(error.lostPlaces, 1U);
            QCOMPARE(error.worstLoss, HUGE_VAL);
        }
    }

    void quietCountsVerifyAsFloatsAndOnlyAgainstTheirSource() {
        const JobFolder folder;
        const auto source = sourceOf({spots({20, 60, 70}, VoxelType::UInt8, 1, 0.7)});
        Job job = jobFor(folder, source);
        job.settings = Settings::defaultsOf(Preset::Compact);
        QCOMPARE(lostPlacesOf(runAlone(job).outcome.verdict), 0U);
        QCOMPARE(AprFile(job.output).description().type, VoxelType::Float32);
        source->volumes[0] =
            replaced(*source->volumes[0], [](int z, int y, int x) { return z + y + x == 0; }, 250);
        QVERIFY(
            QString::fromStdString(verifyApr(job.output, source.get()).fault).contains("does not belong"));
    }

    void weakResultsAreNotedForEachOutput() {
        const JobFolder folder;
        const Shape shape{16, 64, 64};
        Job job =
            jobFor(folder, sourceOf({spots(shape, VoxelType::UInt16, 1),
                                     makeVolume(shape, VoxelType::UInt16, [](int, int, int) { return 9; })}));
        job.singleFile = false;
        QVERIFY(notesOf(runAlone(job)).contains("No detail was kept in spots_t0001.apr:"));
        job.times = {0};
        job.settings = Settings::defaultsOf(Preset::Lossless);
        QVERIFY(notesOf(runAlone(job)).contains("a lossless file keeps the noise too"));
    }

    void aPoorRatioOfSeveralChannelsIsNotBlamedOnTheThresholds() {
        const JobFolder folder;
        const Shape shape{16, 64, 64};
        Job job = jobFor(
            folder, sourceOf({spots(shape, VoxelType::UInt16, 1), spots(shape, VoxelType::UInt16, 2)}, 2));
        job.settings.channelThresholds[1].gradient = 0.01F;
        job.settings.channelThresholds[1].scaleFloor = 1;
        QVERIFY(notesOf(runAlone(job)).contains("one channel can cause that"));
        job.settings.steeringChannels = {1};
        const QString notes = notesOf(runAlone(job));
        QVERIFY(notes.contains("little is saved") && !notes.contains("one channel can"));
    }

    void refusesValuesThatFloat32CannotHold() {
        const JobFolder folder;
        Job job;
        job.input = folder / "wide.tif";
        job.output = folder / "wide.apr";
        job.overwrite = job.verify = true;
        const std::vector<float> signal = voxelsAsFloats(*spots(wideShape, VoxelType::Float32, 1));
        const auto noisy = [&](double offset, double scale, int fromPlane = 0) {
            return [&, offset, scale, fromPlane](int z, int y, int x) {
                return (z >= fromPlane ? offset : 0) +
                       scale * signal[(z * wideShape.y + y) * wideShape.x + x];
            };
        };
        const auto labels = [](double last) {
            return [last](int z, int y, int x) {
                return z == 11 && y > 60 && x > 90 ? last : std::floor(x / 30.0);
            };
        };
        const auto failure = [&]<class Element>(Element, const Values& values) {
            fs::remove(job.output);
            writeWideTiff<Element>(job.input, values);
            return QString::fromStdString(runAlone(job).outcome.error.text());
        };
        QVERIFY(failure(0U, noisy(3e9, 1)).contains("the uint32 values need more digits"));
        QVERIFY(!fs::exists(job.output));
        QVERIFY(failure(0U, noisy(3e9, 1, 11)).contains("more digits"));
        QVERIFY(failure(0.0, noisy(0, 1e37)).contains("which ends at 3.4e+38"));
        QVERIFY(failure(0.0, noisy(0, 1e-50)).contains("more digits"));
        QVERIFY(failure(0.0, noisy(1e12, 1)).contains("more digits"));
        QVERIFY(failure(0.0, noisy(1e12, 1, 11)).contains("more digits"));
        QVERIFY(failure(0, labels(0x1p24 + 1)).contains("16777217 changes by 1"));
        QVERIFY(failure(0.0, labels(0x1p24 + 1)).contains("16777217 changes by 1"));
        QVERIFY(failure(std::int64_t{}, labels(-0x1p40 - 3)).contains("changes by 3"));

        QCOMPARE(failure(0.0, noisy(0.1, 1.0 / 3)), "");
        QCOMPARE(failure(0.0, [](int z, int y,
                                 int x) { return 100.1 + 10 * std::exp(-(z * z + y * y + x * x) / 50.0); }),
                 "");
        QCOMPARE(failure(0, noisy(-1000, 1)), "");
        QCOMPARE(failure(0U, noisy(3e9, 1e4)), "");
        QCOMPARE(failure(0, labels(0x1p24)), "");

        // As a file of release 1.0 would be: right for the narrowed values, but not for the source's own.
        writeWideTiff<int>(job.input, labels(0x1p24 + 1));
        QVERIFY(QString::fromStdString(verifyApr(job.output, job.input).fault)
                    .contains("does not hold its source"));
    }
};

QTEST_GUILESS_MAIN(VerdictTest)
#include "verdict_test.moc"
