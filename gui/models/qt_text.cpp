#include "gui/models/qt_text.h"

#include <QLocale>
#include <QRegularExpression>

#include <cmath>

namespace apr::gui {

std::filesystem::path toPath(const QString& text) {
    return text.toStdU16String();
}

QString toText(const std::filesystem::path& path) {
    return QString::fromStdString(path.string());
}

QString engineText(std::string_view sentence) {
    static const QRegularExpression option(R"( \(--[a-z][^)]*\))");
    return QString::fromUtf8(sentence).remove(option).replace("with --series",
                                                              "from the list under the stack's name");
}

QString capitalised(std::string_view text) {
    const QString given = QString::fromUtf8(text);
    return given.left(1).toUpper() + given.mid(1);
}

QString bytesText(std::int64_t bytes) {
    return QLocale().formattedDataSize(bytes, 1, QLocale::DataSizeSIFormat);
}

QString countText(std::int64_t count) {
    QLocale locale;
    locale.setNumberOptions(QLocale::DefaultNumberOptions);
    return locale.toString(static_cast<qlonglong>(count));
}

QString numberText(double value, int digits) {
    const double magnitude = std::abs(value);
    const bool wholeNumber = magnitude >= std::pow(10.0, digits - 1) && magnitude < 1e7;
    QLocale locale;
    locale.setNumberOptions(QLocale::OmitGroupSeparator);
    return wholeNumber ? locale.toString(value, 'f', 0) : locale.toString(value, 'g', digits);
}

QString plainToolTip(const QString& text) {
    return "<p>" + text.toHtmlEscaped().replace('\n', "<br>") + "</p>";
}

} // namespace apr::gui
