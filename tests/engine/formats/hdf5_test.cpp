#include "engine/formats/apr/blosc_encoder.h"
#include "engine/formats/hdf5/blosc_filter.h"
#include "engine/formats/hdf5/objects.h"
#include "tests/support/test_apr_files.h"

#include <QTemporaryDir>
#include <QTest>

#include <random>

using namespace apr;

class Hdf5Test : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::filesystem::path m_file = m_folder.filePath("a.h5").toStdString();

private slots:
    void attributesComeBack() {
        const std::string longText(200'000, 'x');
        {
            const hdf5::Handle file = hdf5::createFile(m_file);
            const hdf5::Handle group = hdf5::createGroup(file, "group");
            hdf5::writeText(group, "long", longText);
            hdf5::writeText(group, "empty", "");
            hdf5::writeNumber(group, "large", UINT64_MAX);
            hdf5::writeNumber(group, "half", 0.5F);
        }
        const hdf5::Handle group = hdf5::own(H5Gopen2, hdf5::openFile(m_file), "group", H5P_DEFAULT);
        QVERIFY(hdf5::readText(group, "long") == longText);
        QVERIFY(hdf5::readText(group, "empty") == "");
        QVERIFY(!hdf5::readText(group, "half"));
        QCOMPARE(hdf5::readUnsigned(group, "large"), UINT64_MAX);
        QCOMPARE(hdf5::readNumbers(group, "half"), std::vector{0.5});
        QVERIFY(hdf5::readNumbers(group, "missing").empty());
        QVERIFY(hdf5::exists(group, "/group") && !hdf5::exists(group, "/missing/deeper"));
    }

    void failuresGiveTheCauseAndLeaveNothingOpen() {
        const auto open = [&] { return hdf5::openFile(m_file.string() + ".missing"); };
        QCOMPARE(test::failureOf([&] {
                     hdf5::explainFailure<InputError>({"cannot open it", Remedy::None, "a.h5"}, open);
                 }),
                 "a.h5: cannot open it: No such file or directory");
        QCOMPARE(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_GROUP | H5F_OBJ_DATASET), 0);
    }

    void bloscDecodesOurFrames() {
        std::mt19937 random(1);
        BloscEncoder encoder;
        for (const std::size_t itemBytes : {1, 2, 4, 8}) {
            // Among these are streams that zstd leaves at exactly their length.
            for (std::size_t count = 1; count < 300; ++count) {
                std::vector<std::byte> items(count * itemBytes);
                std::ranges::generate_n(items.begin(), items.size() * (85 + count % 16) / 100,
                                        [&] { return static_cast<std::byte>(random()); });
                std::vector<std::byte> decoded(items.size());
                const auto frame = encoder.encode(items, itemBytes, DatasetKind::Values, Effort::Thorough);
                hdf5::decodeBlosc(frame, decoded);
                QVERIFY(decoded == items);
                QVERIFY_THROWS_EXCEPTION(hdf5::Failure,
                                         hdf5::decodeBlosc(frame.first(frame.size() - 1), decoded));
            }
        }
    }
};

QTEST_GUILESS_MAIN(Hdf5Test)
#include "hdf5_test.moc"
