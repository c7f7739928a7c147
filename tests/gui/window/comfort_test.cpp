#include "gui/window/help/guide_window.h"
#include "tests/gui/support/window_driver.h"

#include <QAbstractButton>

#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QScrollArea>
#include <QSet>
#include <QSlider>
#include <QTextBrowser>
#include <QToolBar>
#include <QTreeWidget>

using namespace apr;
using namespace apr::gui;
using namespace apr::test;

class ComfortTest : public QObject {
    Q_OBJECT

    JobFolder m_folder;
    std::filesystem::path m_stack = writeBlobs(m_folder / "blobs.tif", {8, 40, 40}, 2, 3);

    static void openEverything(WindowDriver& user, const std::filesystem::path& stack) {
        user.drop({stack});
        for (const char* section :
             {"Fine-tune", "Aim for a size", "Expert settings", "Noise and background"}) {
            user.unfold(section);
        }
    }

private Q_SLOTS:
    void noKeyIsBoundTwiceAndAllAreListed() {
        WindowDriver user;
        QList<QKeySequence> keys;
        for (const QAction* action : user.window().findChildren<QAction*>()) {
            for (const QKeySequence& key : action->shortcuts()) {
                QVERIFY2(!key.isEmpty() && !keys.contains(key), qPrintable(action->text()));
                keys << key;
            }
        }
        QCOMPARE_GT(keys.size(), 40);
        user.press("?");
        const auto* table = user.find<QDialog>("Shortcuts")->findChild<QTreeWidget*>();
        for (const QKeySequence& key : keys) {
            const QString text = key.toString(QKeySequence::NativeText);
            QVERIFY2(!table->findItems(text, Qt::MatchContains | Qt::MatchRecursive, 1).empty(),
                     qPrintable(text));
        }
    }

    void tabReachesEveryControl() {
        WindowDriver user;
        openEverything(user, m_stack);
        QList<QWidget*> reached;
        for (int presses = 0; presses < 150; ++presses) {
            QTest::keyClick(user.window().windowHandle(), Qt::Key_Tab);
            reached << QApplication::focusWidget();
        }
        for (QWidget* widget : user.window().findChildren<QWidget*>()) {
            const bool isControl = qobject_cast<QAbstractButton*>(widget) || qobject_cast<QSlider*>(widget) ||
                                   qobject_cast<QComboBox*>(widget) || qobject_cast<QLineEdit*>(widget);
            // The tool bar only repeats the menus.
            if (isControl && widget->isVisible() && widget->isEnabled() &&
                !qobject_cast<QToolBar*>(widget->parent())) {
                QVERIFY2(reached.contains(widget), qPrintable(widget->objectName()));
                QVERIFY(!widget->accessibleName().isEmpty());
            }
        }
        QVERIFY(reached.contains(user.pane(3)));
        QCOMPARE(user.workspace().settings.canUndo(), false);
    }

    void noPanelIsClippedAt1280By800() {
        WindowDriver user;
        openEverything(user, m_stack);
        user.press("Ctrl+J");
        QCOMPARE(user.window().size(), QSize(1280, 800));
        for (const QScrollArea* area : user.window().findChildren<QScrollArea*>()) {
            QVERIFY(!area->isVisible() || area->widget()->width() <= area->viewport()->width());
        }
    }

    void aFirstStackShowsThePresetTheGuardAndTheFigures() {
        WindowDriver user;
        user.window().setGeometry(0, 0, 1366, 768);
        user.drop({m_stack});
        const auto isInSight = [&user](const char* name) {
            return !user.find<QWidget>(name)->visibleRegion().isEmpty();
        };
        for (const char* name : {"Preset", "What the preset does", "Guard", "File size", "Lost places",
                                 "Fine-tune", "Aim for a size", "Expert settings"}) {
            QVERIFY2(isInSight(name), name);
        }
        QVERIFY(!isInSight("Allowed error"));
        QCOMPARE(user.workspace().view.content(1), Content::Gradient);
        user.click("Fine-tune");
        QVERIFY(isInSight("Allowed error"));
    }

    void anUnfoldedSectionScrollsIntoView() {
        WindowDriver user;
        user.drop({m_stack});
        user.unfold("Expert settings");
        QVERIFY(!user.find<QSlider>("Contrast window")->visibleRegion().isEmpty());
    }

    void theLayoutAndThemeAreRemembered() {
        const auto isLight = [] { return QApplication::palette().window().color().lightness() > 128; };
        {
            WindowDriver user;
            user.drop({m_stack});
            user.trigger("Dark");
            QVERIFY(!isLight());
            user.trigger("Light");
            QVERIFY(isLight());
            QCOMPARE_GT(user.picture(user.find<QWidget>("Stack")).pixelColor(2, 2).lightness(), 128);
            user.press("Ctrl+2");
            user.choose("Content of view 2", "Error");
            user.unfold("Expert settings");
            user.window().resize(1100, 700);
            user.settle();
            QVERIFY(user.window().close());
        }
        WindowDriver later({}, true);
        later.drop({m_stack});
        QCOMPARE(later.window().size(), QSize(1100, 700));
        QCOMPARE(later.workspace().view.paneCount(), 2);
        QCOMPARE(later.workspace().view.content(1), Content::Error);
        QVERIFY(later.find<QSlider>("Contrast window")->isVisible());
        QVERIFY(later.find<QAction>("Light")->isChecked());
    }

    void theGuideOpensOfflineWithItsPictures() {
        WindowDriver user;
        user.press("F1");
        auto* guide = user.window().findChild<GuideWindow*>();
        auto* pages = guide->findChild<QListWidget*>();
        QTextDocument* document = guide->findChild<QTextBrowser*>()->document();
        QVERIFY(document->toPlainText().startsWith("A first conversion"));
        int pictures = 0;
        for (int page = 0; page < pages->count(); ++page) {
            pages->setCurrentRow(page);
            QVERIFY(document->toPlainText().size() > 200);
            for (const QTextFormat& format : document->allFormats()) {
                if (format.isImageFormat()) {
                    const QString name = format.toImageFormat().name();
                    QVERIFY2(!document->resource(QTextDocument::ImageResource, name).value<QImage>().isNull(),
                             qPrintable(name));
                    ++pictures;
                }
            }
        }
        QCOMPARE_GT(pictures, 3);
    }

    void theGuideIsSearched() {
        WindowDriver user;
        user.press("F1");
        auto* search = user.find<QLineEdit>("Search the guide");
        const auto* guide = user.window().findChild<GuideWindow*>();
        const auto* pages = guide->findChild<QListWidget*>();
        const auto* text = guide->findChild<QTextBrowser*>();
        const auto listed = [pages] {
            return std::ranges::count(pages->findItems("*", Qt::MatchWildcard), false,
                                      &QListWidgetItem::isHidden);
        };
        QTest::keyClicks(search, "slurm");
        QVERIFY(listed() > 1 && listed() < pages->count());
        QSet<int> visited;
        for (int presses = 0; presses < 100; ++presses) {
            QCOMPARE(text->textCursor().selectedText().toLower(), "slurm");
            QVERIFY(!text->extraSelections().empty() &&
                    text->viewport()->rect().intersects(text->cursorRect()));
            visited << pages->currentRow();
            QTest::keyClick(search, Qt::Key_Return);
        }
        QCOMPARE(visited.size(), listed());
        QTest::keyClicks(search, "zzz");
        QVERIFY(listed() == 0 && user.find<QLabel>("Nothing found")->isVisible());
        search->clear();
        QCOMPARE(listed(), pages->count());
        QVERIFY(text->extraSelections().empty());
        QTest::keyClicks(search, "raw  delete");
        QCOMPARE(pages->currentItem()->text(), "Can I delete my raw data?");
        QCOMPARE(text->textCursor().selectedText(), "delete");
    }
};

int main(int argc, char** argv) {
    return runWindowTest<ComfortTest>(argc, argv);
}

#include "comfort_test.moc"
