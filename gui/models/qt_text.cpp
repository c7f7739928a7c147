#include "gui/models/qt_text.h"

#include "engine/base/path_text.h"

#include <QLocale>
#include <QObject>

#include <cmath>

namespace apr::gui {
namespace {

QString remedyText(const Message& message) {
    switch (message.remedy) {
    case Remedy::None:
        break;
    case Remedy::Overwrite:
        return QObject::tr("Choose another name, or start again and agree to replace it.");
    case Remedy::AcceptPartial:
        return QObject::tr("You can open the readable planes on their own.");
    case Remedy::AcceptSparse:
        return QObject::tr("If the absent chunks are meant to be empty, say so when you open the stack.");
    case Remedy::SetAxes:
        return QObject::tr("Say what its axes are, such as ZYX, or ZC2YX for two channels.");
    case Remedy::SetPattern:
        return message.pattern.empty() ? QObject::tr("A pattern can say what the names count.")
                                       : QObject::tr("Say what the names count. The likeliest pattern is %1")
                                             .arg(QString::fromStdString(message.pattern));
    case Remedy::ChooseSeries:
        return QObject::tr("While the stack is open, the list under its name chooses the series.");
    case Remedy::ChooseRegion:
        return QObject::tr("Convert it in parts, with Crop.");
    case Remedy::ChooseSteeringChannels:
        return QObject::tr("Tick Keep detail for a channel that is converted.");
    case Remedy::RaiseMemoryLimit:
        // Rounded up to the tenths that the control takes.
        return QObject::tr("Set the memory limit in the queue's settings to at least %1 GiB.")
            .arg(QLocale().toString(std::ceil(10 * static_cast<double>(message.bytes) / (1 << 30)) / 10, 'f',
                                    1));
    case Remedy::LowerMemoryLimit:
        return QObject::tr("Close other programs, or lower the memory limit in the queue's settings.");
    case Remedy::UseCpu:
        return QObject::tr("You can choose the CPU in the queue's settings.");
    }
    return {};
}

} // namespace

std::filesystem::path toPath(const QString& text) {
    return unescapeBytes(text.toStdString());
}

QString toText(const std::filesystem::path& path) {
    return QString::fromStdString(escapeBytes(path.string()));
}

QString messageText(const Message& message) {
    const QString text = QString::fromStdString(message.text());
    const QString remedy = remedyText(message);
    return remedy.isEmpty() ? text : text + (text.endsWith('.') ? " " : ". ") + remedy;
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
