#include "gui/widgets/panels/panels.h"

#include "engine/formats/apr/apr_file.h"
#include "gui/models/preview/lost_places_model.h"
#include "gui/models/qt_text.h"
#include "gui/models/result_model.h"
#include "gui/widgets/controls/parts.h"

#include <QCoreApplication>
#include <QStyle>
#include <QToolButton>

namespace apr::gui {
namespace {

/// What one channel loses.
struct Loss {
    enum Basis : std::uint8_t { Sampled, Previewed, Verified };

    std::uint64_t places = 0;
    /// As MeasuredError::worstLoss.
    double worst = 0;
    Basis basis = Previewed;
};

class LostPlacesPanel final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(LostPlacesPanel)

public:
    LostPlacesPanel(const StackModel& stack, const SettingsModel& settings, const ResultModel& result,
                    const ViewModel& view, LostPlacesModel& lostPlaces)
        : m_stack(stack),
          m_settings(settings),
          m_result(result),
          m_view(view),
          m_lostPlaces(lostPlaces),
          m_own(wrappedLabel("hint")),
          m_shown(wrappedLabel("hint")),
          m_others(wrappedLabel("warning")),
          m_next(iconButton("forward", tr("Show the next lost place"))) {
        nameWidget(m_own, tr("Lost places"));
        nameWidget(m_shown, tr("Lost place in view"));
        nameWidget(m_others, tr("Lost places of other channels"));
        m_own->setToolTip(plainToolTip(tr("A lost place is a block of 8×8×8 voxels in which the stored "
                                          "values hide something that stands out from the noise.")));
        m_own->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        m_next->setToolTip(tr("Show the next lost place, worst first (N)"));
        stackIn(this, {row({m_own, m_next}), m_shown, m_others}, 2);

        connect(m_next, &QToolButton::clicked, this, [&lostPlaces] { lostPlaces.step(1); });
        connect(&lostPlaces, &LostPlacesModel::changed, this, &LostPlacesPanel::refresh);
        connect(&view, &ViewModel::changed, this, &LostPlacesPanel::refresh);
        connect(&result, &ResultModel::changed, this, &LostPlacesPanel::refresh);
    }

private:
    /// By channel, as far as they are known.
    [[nodiscard]] std::map<int, Loss> losses() const {
        std::map<int, Loss> losses;
        const auto addVerified = [&](int channel, const MeasuredError& error) {
            if (error.lostPlaces) {
                losses[channel] = {*error.lostPlaces, error.worstLoss, Loss::Verified};
            }
        };
        for (const auto& [channel, lost] : m_lostPlaces.channels()) {
            losses[channel] = {lost.count, lost.worst.empty() ? 0 : lost.worst.front().excess,
                               lost.exact ? Loss::Previewed : Loss::Sampled};
        }
        if (m_stack.stack().apr) {
            int channel = 0;
            for (const MeasuredError& error : m_stack.stack().apr->facts().measuredErrors) {
                addVerified(channel++, error);
            }
        } else if (const JobOutcome* outcome = m_result.previewedOutcome();
                   outcome != nullptr && m_stack.description().timePoints == 1) {
            for (const auto& [channel, error] : outcome->verdict) {
                addVerified(channel, error);
            }
        }
        return losses;
    }

    [[nodiscard]] static QString countOf(const Loss& loss) {
        const QString count = countText(static_cast<std::int64_t>(loss.places));
        return loss.basis == Loss::Sampled ? tr("≈ %1 lost places (estimated)").arg(count)
               : loss.places == 1          ? tr("1 lost place")
                                           : tr("%1 lost places").arg(count);
    }

    [[nodiscard]] QString textOf(const Loss& loss) const {
        const QString text =
            loss.places > 0
                ? tr("%1, at worst %2").arg(countOf(loss), QString::fromStdString(lossText(loss.worst)))
            : loss.basis == Loss::Sampled  ? countOf(loss)
            : loss.basis == Loss::Verified ? tr("Nothing above the noise was lost")
                                           : tr("Nothing above the noise is lost");
        const SourceDescription& description = m_stack.description();
        const QString when =
            m_stack.isTunable() && description.timePoints > 1 ? tr(" (this time point)") : QString();
        return (description.channelCount() > 1 ? channelTitle(description, m_view.channel()).left(30) + ": "
                                               : "") +
               text + when;
    }

    [[nodiscard]] QString textWhileUnknown() const {
        return m_lostPlaces.isSearching()        ? tr("Looking for lost places…")
               : m_stack.stack().apr             ? tr("Lost places: use Verify")
               : m_lostPlaces.channels().empty() ? QString()
                                                 : tr("This channel is not converted");
    }

    [[nodiscard]] QString textOfOthers(const std::map<int, Loss>& losses) const {
        constexpr int mostNamed = 3;
        QStringList lines;
        for (const auto& [channel, loss] : losses) {
            if (channel != m_view.channel() && loss.places > 0) {
                const bool steers = !m_stack.isTunable() || m_settings.settings().steers(channel);
                lines << (steers ? tr("%1: %2") : tr("%1, with Keep detail off: %2"))
                             .arg(channelTitle(m_stack.description(), channel).left(30), countOf(loss));
            }
        }
        if (lines.size() > mostNamed + 1) {
            lines = lines.first(mostNamed)
                    << tr("%1 more channels have lost places").arg(lines.size() - mostNamed);
        }
        return lines.join('\n');
    }

    [[nodiscard]] QString textOfShownPlace(bool losesSome) const {
        const std::optional<int> index = m_lostPlaces.shownIndex();
        if (!index) {
            const bool isUnmarked = m_stack.stack().apr && losesSome && m_lostPlaces.channels().empty();
            return !isUnmarked                  ? QString()
                   : m_lostPlaces.isSearching() ? tr("Looking for them in the original…")
                                                : tr("Compare with the original to mark them.");
        }
        const std::vector<LostPlace>& listed = m_lostPlaces.of(m_view.channel())->worst;
        return tr("In view: %1 of %2, %3")
            .arg(countText(*index + 1), countText(std::ssize(listed)),
                 QString::fromStdString(lossText(listed[*index].excess)));
    }

    void refresh() {
        const std::map<int, Loss> all = losses();
        const auto own = all.find(m_view.channel());
        m_own->setText(own == all.end() ? textWhileUnknown() : textOf(own->second));
        const QString role = own == all.end() ? "hint" : own->second.places > 0 ? "warning" : "heading";
        if (m_own->property("role") != role) {
            m_own->setProperty("role", role);
            style()->polish(m_own);
        }
        m_next->setVisible(m_lostPlaces.canStep());
        m_shown->setText(textOfShownPlace(own != all.end() && own->second.places > 0));
        m_others->setText(textOfOthers(all));
        for (QLabel* label : {m_shown, m_others}) {
            label->setVisible(!label->text().isEmpty());
        }
    }

    const StackModel& m_stack;
    const SettingsModel& m_settings;
    const ResultModel& m_result;
    const ViewModel& m_view;
    LostPlacesModel& m_lostPlaces;
    QLabel* m_own;
    QLabel* m_shown;
    QLabel* m_others;
    QToolButton* m_next;
};

} // namespace

QWidget* makeLostPlacesPanel(const StackModel& stack, const SettingsModel& settings,
                             const ResultModel& result, const ViewModel& view, LostPlacesModel& lostPlaces) {
    return new LostPlacesPanel(stack, settings, result, view, lostPlaces);
}

} // namespace apr::gui
