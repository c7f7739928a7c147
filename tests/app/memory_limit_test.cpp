#include "tests/app/apr_process.h"

#include <QTest>

using namespace apr;
using namespace apr::test;

class MemoryLimitTest : public QObject {
    Q_OBJECT

private slots:
    void theLimitHolds_data() {
        QTest::addColumn<Shape>("shape");
        QTest::addColumn<QString>("options");
        QTest::addColumn<int>("mebibytes");
        QTest::newRow("a long series in one file")
            << Shape{3000, 32, 32} << "--axes TYX --single-file" << 100;
        QTest::newRow("the longest rows") << Shape{16, 16, 65'535} << "--guard off" << 196;
        QTest::newRow("the longest rows, guarded") << Shape{16, 16, 65'535} << "" << 230;
    }

    void theLimitHolds() {
        QFETCH(Shape, shape);
        QFETCH(QString, options);
        QFETCH(int, mebibytes);
        if (sanitized) {
            QSKIP("sanitizers use memory of their own");
        }
        const JobFolder folder;
        folder.addStack("a.tif", shape);
        const Finished run =
            runShell(folder, QString(R"("$apr" convert a.tif --verify --threads 2 %1 --memory %2M >&2 &
            while grep VmHWM /proc/$!/status 2>&-; do sleep 0.01; done | tail -n 1; wait $!)")
                                 .arg(options)
                                 .arg(mebibytes));
        QVERIFY2(run.status == 0, qPrintable(run.errors));
        QCOMPARE_LE(run.out.simplified().split(' ').at(1).toInt() / 1024, mebibytes);
    }
};

QTEST_GUILESS_MAIN(MemoryLimitTest)
#include "memory_limit_test.moc"
