#include "gui/widgets/controls/theme.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSettings>
#include <QStyleHints>
#include <QSvgRenderer>

namespace apr::gui {
namespace {

constexpr const char* themeKey = "window/theme";

QByteArray resource(const QString& path) {
    QFile file(path);
    return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
}

QPalette paletteFor(bool dark) {
    struct Entry {
        QPalette::ColorRole role;
        QRgb light;
        QRgb dark;
    };
    static constexpr Entry entries[] = {
        {QPalette::Window, 0xf3f4f6, 0x24272d},     {QPalette::WindowText, 0x1d2129, 0xe4e6ea},
        {QPalette::Base, 0xffffff, 0x1a1c21},       {QPalette::AlternateBase, 0xfbfbfc, 0x2b2f36},
        {QPalette::Text, 0x1d2129, 0xe4e6ea},       {QPalette::PlaceholderText, 0x626a78, 0x9ba2af},
        {QPalette::Button, 0xffffff, 0x32363e},     {QPalette::ButtonText, 0x1d2129, 0xe4e6ea},
        {QPalette::Light, 0xffffff, 0x4a505b},      {QPalette::Midlight, 0xe7e9ed, 0x353a43},
        {QPalette::Mid, 0xd8dbe1, 0x3d424c},        {QPalette::Dark, 0xbcc1cb, 0x4f5561},
        {QPalette::Shadow, 0x8a919e, 0x0e0f12},     {QPalette::Highlight, 0x1f6fd6, 0x3478d9},
        {QPalette::Accent, 0x1f6fd6, 0x3478d9},     {QPalette::HighlightedText, 0xffffff, 0xffffff},
        {QPalette::Link, 0x1a5fb8, 0x7db3ff},       {QPalette::LinkVisited, 0x1a5fb8, 0x7db3ff},
        {QPalette::BrightText, 0xb04a00, 0xffb454}, {QPalette::ToolTipBase, 0xffffff, 0x1a1c21},
        {QPalette::ToolTipText, 0x1d2129, 0xe4e6ea}};
    QPalette palette;
    for (const Entry& entry : entries) {
        palette.setColor(entry.role, dark ? entry.dark : entry.light);
    }
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(QPalette::Disabled, role, dark ? QRgb{0x6b7280} : QRgb{0xa0a6b1});
    }
    return palette;
}

class ThemedIconEngine final : public QIconEngine {
public:
    explicit ThemedIconEngine(QByteArray svg) : m_svg(std::move(svg)) {}

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State) override {
        const auto group = mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active;
        const QByteArray colour =
            QApplication::palette().color(group, QPalette::WindowText).name().toLatin1();
        QSvgRenderer(QByteArray(m_svg).replace("currentColor", colour)).render(painter, rect);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        if (size.isEmpty()) {
            return {};
        }
        QPixmap pixmap(size);
        pixmap.fill(Qt::transparent);
        QPainter painter(&pixmap);
        paint(&painter, pixmap.rect(), mode, state);
        return pixmap;
    }

    [[nodiscard]] QIconEngine* clone() const override { return new ThemedIconEngine(m_svg); }

private:
    QByteArray m_svg;
};

} // namespace

Theme chosenTheme() {
    const int stored = QSettings().value(themeKey).toInt();
    return static_cast<Theme>(std::clamp(stored, 0, static_cast<int>(Theme::Dark)));
}

void chooseTheme(Theme theme) {
    QSettings().setValue(themeKey, static_cast<int>(theme));
    applyTheme();
}

void applyTheme() {
    const Theme theme = chosenTheme();
    const bool systemIsLight = QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Light;
    // A style sheet reads the palette only when it is set.
    qApp->setStyleSheet({});
    QApplication::setStyle("Fusion");
    QApplication::setPalette(paletteFor(theme == Theme::Dark || (theme == Theme::System && !systemIsLight)));
    // The environment ships this font, so the layout is the same on every desktop.
    QApplication::setFont(QFont("Ubuntu", 10));
    qApp->setStyleSheet(QString::fromUtf8(resource(":/themes/window.qss")));
}

QIcon themedIcon(const QString& name) {
    return QIcon(new ThemedIconEngine(resource(":/icons/" + name + ".svg")));
}

} // namespace apr::gui
