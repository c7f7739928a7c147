#include "engine/base/errors.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/pipeline/conversion.h"
#include "engine/formats/apr/apr_writer.h"
#include "engine/tuning/presets.h"
#include "engine/tuning/settings/parameter_text.h"
#include "engine/tuning/settings/settings_json.h"
#include "tests/support/test_volumes.h"

#include <QFile>
#include <QTemporaryDir>
#include <QTest>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

using namespace apr;

namespace {

const std::filesystem::path fixture = APR_FIXTURES "/preset_1.0.json";

/// What the fixture holds: nothing at its default but the common scale floor and the guard.
Settings unusualSettings() {
    return {Preset::Bright,
            {{5, 4, {3, 1, 1}, true}, 0.08F, true},
            {-12.5F, 3, {}, 20},
            {{1, {{}, 8, 250.5F, {}}}},
            {1, 2},
            "/data/masks/région 1.tif",
            {},
            40,
            0.7F};
}

Settings settingsOfText(const std::string& text) {
    const QTemporaryDir folder;
    const std::filesystem::path file = folder.filePath("own.json").toStdString();
    std::ofstream(file) << text;
    return readPreset(file).settings;
}

QString failureOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

} // namespace

class SettingsTest : public QObject {
    Q_OBJECT

private slots:
    void theTableIsInOrder() {
        for (const Parameter& entry : parameterTable()) {
            QCOMPARE(&parameter(entry.id), &entry);
            QCOMPARE(QByteArray(entry.option), "--" + QByteArray(entry.key).replace('_', '-'));
        }
    }

    void aChannelsOwnValueWinsUntilItIsPutBack() {
        Settings settings;
        setParameter(settings, ParameterId::ScaleFloor, 50.0F);
        const Settings common = settings;
        setParameter(settings, ParameterId::ScaleFloor, 70.0F, 2);
        QVERIFY(parameterValue(settings, ParameterId::ScaleFloor, 2) == ParameterValue(70.0F));
        QVERIFY(parameterValue(settings, ParameterId::ScaleFloor, 0) == ParameterValue(50.0F));
        setParameter(settings, ParameterId::ScaleFloor, {}, 2);
        QVERIFY(settings == common);
    }

    void everyParameterCanBePutBack() {
        Settings settings = unusualSettings();
        for (const Parameter& entry : parameterTable()) {
            setParameterFromText(settings, entry.id, parameterText({}, entry.id));
        }
        settings.preset = Preset::Faint;
        QVERIFY(settings == Settings());
    }

    void theCommandLineGivesTheSettingsBack() {
        QVERIFY(commandLineWords({}).empty());
        const std::vector<std::string> words = commandLineWords(unusualSettings());
        Settings settings = loadPreset(words.at(1));
        for (std::size_t index = 2; index < words.size(); ++index) {
            const auto entry = std::ranges::find(parameterTable(), words[index], &Parameter::option);
            setParameterFromText(settings, entry->id,
                                 entry->kind == ParameterKind::Flag ? "true" : words.at(++index));
        }
        QVERIFY(settings == unusualSettings());
    }

    void badOptionsAreNamed() {
        using enum ParameterId;
        for (const auto& [id, text] :
             std::vector<std::pair<ParameterId, std::string>>{{RelativeError, "0"},
                                                              {RelativeError, "nan"},
                                                              {RelativeError, "0,1"},
                                                              {Smoothing, "101"},
                                                              {Smoothing, ""},
                                                              {Smoothing, "auto"},
                                                              {Window, "2.5"},
                                                              {Window, "7"},
                                                              {ScaleFloor, "0"},
                                                              {ScaleFloor, "inf"},
                                                              {ScaleFloor, "1e99"},
                                                              {GradientThreshold, "-1"},
                                                              {GradientThreshold, "2,5"},
                                                              {GradientThreshold, "x=5"},
                                                              {Spacing, "1,1"},
                                                              {Spacing, "0,1,1"},
                                                              {SteeringChannels, "-1"},
                                                              {TargetRatio, "0.5"},
                                                              {Quantize, "3x"}}) {
            Settings settings;
            const QString message = failureOf([&] { setParameterFromText(settings, id, text); });
            QVERIFY2(message.contains(QLatin1StringView(parameter(id).key)), text.c_str());
        }
        Settings settings;
        settings.channelThresholds[3].gradient = NAN;
        QVERIFY(failureOf([&] { validate(settings); }).contains("gradient_threshold"));
    }

    void thePresetOfTheFirstReleaseIsReadWholeAndWrittenAlike() {
        const NamedSettings preset = readPreset(fixture);
        QCOMPARE(preset.name, "Cortex 40×");
        QVERIFY(preset.settings == unusualSettings());
        writePreset(pathOf("copy.json"), preset);
        QFile written(pathOf("copy.json"));
        QFile original(fixture);
        QVERIFY(written.open(QFile::ReadOnly) && original.open(QFile::ReadOnly));
        QCOMPARE(written.readAll(), original.readAll());
    }

    /// Never write these files anew: they stand for the presets that users of release 1.1 have.
    void thePresetsOfRelease11AreReadWhole() {
        Settings guarded = unusualSettings();
        guarded.preset = Preset::Compact;
        guarded.guard = 4.5F;
        Settings unguarded;
        unguarded.guard = Settings::guardOff;
        const NamedSettings preset = readPreset(APR_FIXTURES "/preset_1.1.json");
        QCOMPARE(preset.name, "Cortex 40×");
        QVERIFY(preset.settings == guarded);
        QVERIFY(readPreset(APR_FIXTURES "/preset_1.1_guard_off.json").settings == unguarded);
    }

    void aPresetAsPeopleTypeItIsRead() {
        const NamedSettings preset =
            readPreset(write("\xEF\xBB\xBF// Ours\r\n{\"smoothing\": 1e1, \"mask\": \"m.tif\"}\r\n"));
        QCOMPARE(preset.name, "typed");
        QCOMPARE(preset.settings.method.fields.smoothing, 10.0F);
        QCOMPARE(preset.settings.mask, pathOf("m.tif"));
    }

    void faultsInAPresetAreNamed() {
        for (const auto& [text, named] : std::vector<std::pair<QByteArray, QString>>{
                 {R"({"smothing": 3})", "smothing"},
                 {R"({"smoothing": "3"})", "\"smoothing\" must be a number"},
                 {R"({"smoothing": null})", "smoothing"},
                 {R"({"smoothing": 1e300})", "smoothing"},
                 {R"({"smoothing": 1, "smoothing": 2})", "twice"},
                 {R"({"split_boundary": 1})", "split_boundary"},
                 {R"({"spacing": [1, 1]})", "spacing"},
                 {R"({"steering_channels": [4294967296]})", "steering_channels"},
                 {R"({"preset": "dim"})", "dim"},
                 {R"({"name": 5})", "name"},
                 {R"({"channels": {"red": {}}})", "red"},
                 {R"({"channels": {"0": {"smoothing": 1}}})", "channel 0"},
                 {R"({"format_version": 2, "new": 1})", "update"},
                 {"{\n\"smoothing\": 3,5}", "line 2"},
                 {"[]", "object"},
                 {"", "JSON"},
                 {QByteArray(100'000, '['), "deeply"}}) {
            const QString message = failureOf([&] { static_cast<void>(readPreset(write(text))); });
            QVERIFY2(message.contains("typed.json") && message.contains(named),
                     qPrintable(named + ": " + message));
        }
        QVERIFY(failureOf([] {
                    static_cast<void>(loadPreset("feint"));
                }).contains("faint, compact, lossless, bright"));
        QVERIFY(failureOf([] { static_cast<void>(loadPreset("absent.json")); }).contains("absent.json"));
    }

    void theGuardIsANumberOrOff() {
        for (const char* text : {"off", "0", "4.5", "automatic"}) {
            Settings settings;
            setParameterFromText(settings, ParameterId::Guard, text);
            QCOMPARE(parameterText(settings, ParameterId::Guard), text);
            QVERIFY(settingsFromJson(settingsToJson(settings)) == settings);
        }
        Settings settings;
        QVERIFY(failureOf([&] {
                    setParameterFromText(settings, ParameterId::Guard, "-1");
                }).contains("off or a number"));
    }

    void aPresetBuildsOnAnyBuiltInOne() {
        for (const NamedSettings& builtIn : builtInPresets()) {
            Settings expected = builtIn.settings;
            expected.method.fields.window = 4;
            QVERIFY(settingsOfText(fmt::format(R"({{"preset": "{}", "window": 4}})", builtIn.name)) ==
                    expected);
        }
        QCOMPARE(settingsOfText(R"({"preset": "spots", "smoothing": 1})").method.fields.smoothing, 1.0F);
        const Settings plain = settingsOfText(R"({"preset": "compact", "quantize": null})");
        QVERIFY(loadPreset("compact").quantize == 1.0F && !plain.quantize);
        QCOMPARE(commandLineWords(plain),
                 (std::vector<std::string>{"--preset", "compact", "--quantize", "none"}));
    }

    void builtInPresetsLoadByName() {
        QVERIFY(loadPreset("faint") == Settings());
        for (const NamedSettings& preset : builtInPresets()) {
            QVERIFY(loadPreset(preset.name) == preset.settings && !preset.description.empty());
        }
    }

    void settingsComeBackFromAnAprFile() {
        Conversion conversion;
        conversion.channels = {{test::makeBlobs({8, 9, 10}, VoxelType::UInt16, 1), {}}};
        AprRecord record;
        record.source.shape = {8, 9, 10};
        record.settingsJson = settingsToJson(unusualSettings()).dump();
        SafeOutput output(pathOf("made.apr"), true);
        AprWriter writer(output, record);
        writer.addTimePoint(convert(*makeCpuBackend(), conversion).particles, 0);
        writer.finish();
        output.commit();
        QVERIFY(loadPreset(pathOf("made.apr").string()) == unusualSettings());
    }

private:
    [[nodiscard]] std::filesystem::path pathOf(const char* name) const {
        return m_folder.filePath(name).toStdString();
    }

    [[nodiscard]] std::filesystem::path write(const QByteArray& text) const {
        writeFileSafely(pathOf("typed.json"), text.toStdString(), true);
        return pathOf("typed.json");
    }

    QTemporaryDir m_folder;
};

QTEST_GUILESS_MAIN(SettingsTest)
#include "settings_test.moc"
