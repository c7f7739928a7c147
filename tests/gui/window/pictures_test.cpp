#include "tests/gui/support/window_driver.h"

#include <QDir>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

namespace {

/// Of the specimen's planes in voxels, and of every reference in pixels.
constexpr int side = 128;
/// Drivers round colours and sample volumes in their own ways. So a pixel may be off by this much of 255 in
/// each colour, and this share of the pixels by more.
constexpr int colourTolerance = 12;
constexpr double shareTolerance = 0.01;

const QStringList paneNames{"original", "gradient", "scale", "levels"};

QString referenceFile(const QString& name) {
    return QDir(APR_REFERENCE_FOLDER).filePath(name + ".png");
}

/// The share of the pixels that are further from the reference than colourTolerance.
double differingShare(const QImage& picture, const QString& name) {
    const QImage reference(referenceFile(name));
    if (reference.size() != picture.size()) {
        throw std::runtime_error("no reference of that size: " + name.toStdString());
    }
    int differing = 0;
    for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
            const QRgb a = picture.pixel(x, y);
            const QRgb b = reference.pixel(x, y);
            differing += std::max({std::abs(qRed(a) - qRed(b)), std::abs(qGreen(a) - qGreen(b)),
                                   std::abs(qBlue(a) - qBlue(b))}) > colourTolerance;
        }
    }
    return static_cast<double>(differing) / (side * side);
}

/// The colour on the screen of each voxel of the plane, whatever the size of the pane.
QImage panePicture(WindowDriver& user, int pane) {
    const QImage screen = user.picture(user.pane(pane));
    const QPointF first = user.pointOf(pane, 0, 0) * screen.devicePixelRatio();
    const QPointF step = user.pointOf(pane, 1, 1) * screen.devicePixelRatio() - first;
    QImage picture(side, side, QImage::Format_RGB32);
    for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
            picture.setPixel(x, y,
                             screen.pixel(static_cast<int>(first.x() + x * step.x()),
                                          static_cast<int>(first.y() + y * step.y())));
        }
    }
    return picture;
}

/// Shrinking evens out the pixels in which drivers differ.
QImage volumePicture(WindowDriver& user) {
    return user.picture(user.find<QWidget>("3D view"))
        .convertToFormat(QImage::Format_RGB32)
        .scaled(side, side, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

} // namespace

/// Compares what is on the screen with the pictures in references/. After a change that is meant to show, run
/// it with APR_REMAKE_PICTURES=1 in the environment, and look at the new pictures before committing them.
class PicturesTest : public QObject {
    Q_OBJECT

    JobFolder m_folder;
    std::filesystem::path m_cells = m_folder.addStack("cells.tif", {32, side, side});

    /// With settings of its own, so that other defaults leave the pictures as they are.
    void showPanes(WindowDriver& user) const {
        user.drop({m_cells});
        user.type("Allowed error", "0.1");
        user.type("Smoothing", "3");
        user.type("Weakest edge", "3");
        user.type("Contrast floor", "100");
        // Small enough to keep the plane clear of the scale bar.
        user.workspace().view.setZoom(2);
        user.settle();
    }

    void show3D(WindowDriver& user) const {
        showPanes(user);
        user.press("Ctrl+Y");
        user.find<QWidget>("3D view")->setFixedSize(3 * side, 3 * side);
        user.settle();
    }

    static void compare(const QImage& picture, const QString& name) {
        if (qEnvironmentVariableIsSet("APR_REMAKE_PICTURES")) {
            QVERIFY(picture.save(referenceFile(name)));
        }
        const double share = differingShare(picture, name);
        if (share > shareTolerance) {
            const QString seen = QDir::current().absoluteFilePath(name + ".seen.png");
            QVERIFY(picture.save(seen));
            QFAIL(qPrintable(QString("%1% of the pixels of %2 differ").arg(100 * share).arg(seen)));
        }
    }

private Q_SLOTS:
    void theDefaultPanesMatchTheirReferences() {
        WindowDriver user;
        showPanes(user);
        for (int pane = 0; pane < maxPanes; ++pane) {
            compare(panePicture(user, pane), paneNames[pane]);
        }
    }

    void the3DViewMatchesItsReference() {
        WindowDriver user;
        show3D(user);
        compare(volumePicture(user), "3d");
    }

    void wrongPanesAreCaught() {
        WindowDriver user;
        showPanes(user);
        user.type("Weakest edge", "6");
        QCOMPARE_GT(differingShare(panePicture(user, 3), "levels"), shareTolerance);

        user.type("Weakest edge", "3");
        // Slices 16 and 17 share their gradient and scale, which have half the resolution.
        user.press("Left");
        for (int pane = 0; pane < maxPanes; ++pane) {
            QVERIFY2(differingShare(panePicture(user, pane), paneNames[pane]) > shareTolerance,
                     qPrintable(paneNames[pane]));
        }
    }

    void aWrong3DViewIsCaught() {
        WindowDriver user;
        show3D(user);
        user.workspace().volume.turn(5, 0);
        user.settle();
        QCOMPARE_GT(differingShare(volumePicture(user), "3d"), shareTolerance);

        user.press("F");
        user.choose("3D style", "Volume rendering");
        QCOMPARE_GT(differingShare(volumePicture(user), "3d"), shareTolerance);
    }
};

int main(int argc, char** argv) {
    return runWindowTest<PicturesTest>(argc, argv);
}

#include "pictures_test.moc"
