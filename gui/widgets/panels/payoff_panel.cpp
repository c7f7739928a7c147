#include "gui/widgets/panels/payoff_panel.h"

#include "engine/formats/apr/apr_file.h"
#include "engine/formats/export/image_writers.h"
#include "gui/models/preview/image_model.h"
#include "gui/models/preview/preview_model.h"
#include "gui/models/qt_text.h"
#include "gui/models/result_model.h"
#include "gui/models/settings_model.h"
#include "gui/models/stack_model.h"
#include "gui/models/view_model.h"
#include "gui/widgets/controls/parts.h"
#include "gui/widgets/controls/section.h"
#include "gui/widgets/panels/level_bars.h"

#include <QGridLayout>

#include <numeric>

namespace apr::gui {
namespace {

QString aboutUnless(bool exact) {
    return exact ? "" : "≈ ";
}

} // namespace

PayoffPanel::Figure::Figure(const QString& name)
    : figure(new ElidedLabel("figure")), caption(new ElidedLabel("hint")) {
    nameWidget(figure, name);
    nameWidget(caption, tr("%1 caption").arg(name));
    caption->setFont(smallFont(caption->font()));
}

void PayoffPanel::Figure::present(const QString& value, const QString& text, bool current) const {
    figure->setText(value);
    figure->setEnabled(current);
    caption->setText(text);
}

PayoffPanel::PayoffPanel(const Models& models, QWidget* losses, QWidget* footer)
    : m_models(models),
      m_particles(tr("Particles")),
      m_ratio(tr("Voxels per particle")),
      m_size(tr("File size")),
      m_error(tr("Reconstruction error")),
      m_levels(new LevelBars),
      m_warning(wrappedLabel("warning")) {
    setProperty("role", "card");
    nameWidget(m_warning, tr("Payoff warning"));
    m_particles.figure->setToolTip(tr("A stack that does not fit in memory is counted from a sample of it."));
    m_ratio.figure->setToolTip(tr(
        "How many voxels one particle stands for. The file shrinks by another factor, shown with its size."));
    m_error.figure->setToolTip(plainToolTip(tr(
        "The root mean square of reconstruction minus original, in counts and in units of the local noise. "
        "It hardly shows small objects; the lost places do.")));
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(12, 10, 10, 10);
    layout->setHorizontalSpacing(6);
    layout->setVerticalSpacing(8);
    int index = 0;
    for (const Figure* shown : {&m_particles, &m_ratio, &m_size, &m_error}) {
        layout->addWidget(column({shown->figure, shown->caption}, 0), index / 2, index % 2);
        ++index;
    }
    layout->setColumnStretch(0, 1);
    layout->setColumnStretch(1, 1);
    for (QWidget* widget :
         QList<QWidget*>{losses, m_warning, new Section(tr("Particles by width"), m_levels, false), footer}) {
        layout->addWidget(widget, layout->rowCount(), 0, 1, 2);
    }

    connect(&models.view, &ViewModel::changed, this, &PayoffPanel::refresh);
    connect(&models.preview, &PreviewModel::figuresChanged, this, &PayoffPanel::refresh);
    connect(&models.preview, &PreviewModel::activityChanged, this, &PayoffPanel::refresh);
    connect(&models.image, &ImageModel::slicesChanged, this, &PayoffPanel::refresh);
    connect(&models.result, &ResultModel::changed, this, &PayoffPanel::refresh);
    refresh();
}

void PayoffPanel::refresh() {
    if (m_models.stack.stack().apr) {
        showAprFile();
    } else {
        showPreview();
    }
}

void PayoffPanel::showPreview() {
    const PreviewModel& preview = m_models.preview;
    if (const std::optional<ParticleCounts>& counts = preview.counts()) {
        // Greying a count that is only a moment behind would make it flicker during a drag.
        showCounts(counts->perLevel, counts->voxelsPerParticle, counts->exact,
                   preview.countsAreCurrent() || !preview.isSlow());
    } else {
        clearCounts();
    }
    const int channel = m_models.view.channel();
    const bool hasNoise = preview.noise(channel) > 0;
    if (const std::optional<CostEstimate>& cost = preview.cost()) {
        showSize(cost->fileBytes, cost->rawBytes, false, preview.costIsCurrent());
        showError(cost->rmsError, hasNoise ? cost->rmsInNoise : 0, false, preview.costIsCurrent());
    } else {
        m_size.present("–", tr("file size"), false);
        m_error.present("–", tr("error"), false);
    }
    const JobOutcome* measured = m_models.result.previewedOutcome();
    if (measured != nullptr && m_models.stack.description().timePoints == 1) {
        const JobOutcome& outcome = *measured;
        showSize(outcome.fileBytes, outcome.sourceBytes, true, true);
        if (const auto own = std::ranges::find(outcome.verdict, channel, &ChannelVerdict::channel);
            own != outcome.verdict.end()) {
            showError(own->error.rmse, hasNoise ? own->error.rmseInNoise : 0, true, true);
        }
    }
}

void PayoffPanel::showAprFile() {
    const Stack& stack = m_models.stack.stack();
    const SourceDescription& description = stack.apr->description();
    const AprFacts& facts = stack.apr->facts();
    if (const std::vector<std::uint64_t>& perLevel = m_models.image.particlesPerLevel(); perLevel.empty()) {
        clearCounts();
    } else {
        const auto particles = static_cast<double>(std::reduce(perLevel.begin(), perLevel.end()));
        showCounts(perLevel, static_cast<double>(description.shape.count()) / particles, true, true);
        m_warning->hide();
    }
    showSize(facts.fileBytes, imageBytes(description), true, true);
    const auto channel = static_cast<std::size_t>(m_models.view.channel());
    if (channel < facts.measuredErrors.size()) {
        showError(facts.measuredErrors[channel].rmse, facts.measuredErrors[channel].rmseInNoise, true, true);
    } else {
        m_error.present("–", tr("error: use Verify"), false);
    }
}

void PayoffPanel::clearCounts() {
    m_particles.present("–", tr("particles"), false);
    m_ratio.present("–", tr("voxels per particle"), false);
    m_levels->setCounts({});
    m_warning->hide();
}

void PayoffPanel::showCounts(const std::vector<std::uint64_t>& perLevel, double ratio, bool exact,
                             bool current) {
    const auto total = static_cast<std::int64_t>(std::reduce(perLevel.begin(), perLevel.end()));
    m_particles.present(aboutUnless(exact) + countText(total),
                        exact ? tr("particles, exact") : tr("particles, estimated"), current);
    m_ratio.present(aboutUnless(exact) + numberText(ratio), tr("voxels per particle"), current);
    m_levels->setCounts(perLevel);
    QStringList warnings;
    if (ratio < poorRatio) {
        warnings << adviceOnPoorRatio();
    }
    for (const std::string& note : m_models.preview.notes()) {
        warnings << messageText(note);
    }
    m_warning->setText(warnings.join('\n'));
    m_warning->setVisible(!warnings.empty());
}

QString PayoffPanel::adviceOnPoorRatio() const {
    QString fact = tr("Little is saved: nearly every voxel is a particle.");
    const std::map<int, double>& alone = m_models.preview.ratiosAlone();
    const bool hasThresholds = !m_models.settings.settings().isGuardOnly();
    if (m_models.settings.channels().size() == 1) {
        return hasThresholds ? tr("%1 Try the preset Compact, or if that detail is noise, raise Weakest edge "
                                  "under Fine-tune.")
                                   .arg(fact)
                             : fact;
    }
    // A threshold belongs to one channel, so the advice must say to which.
    const auto [worst, best] =
        std::ranges::minmax_element(alone, {}, &std::map<int, double>::value_type::second);
    if (alone.empty() || worst->second >= poorRatio || (alone.size() > 1 && best->second < poorRatio)) {
        return fact;
    }
    const QString name = channelTitle(m_models.stack.description(), worst->first).left(30);
    return alone.size() > 1
               ? tr("%1 The cause is %2. If its fine detail is only noise, untick its Keep detail.")
                     .arg(fact, name)
               : tr("%1 The cause is %2.").arg(fact, name);
}

void PayoffPanel::showSize(std::uint64_t fileBytes, std::uint64_t rawBytes, bool measured, bool current) {
    const double factor = static_cast<double>(rawBytes) / static_cast<double>(fileBytes);
    const QString saving = factor >= 1 ? tr("%1× smaller").arg(numberText(factor, 2)) : tr("no saving");
    m_size.present(aboutUnless(measured) + bytesText(static_cast<std::int64_t>(fileBytes)),
                   (measured ? tr("file, %1") : tr("est. file, %1")).arg(saving), current);
    const bool perTimePoint = m_models.stack.isTunable() && m_models.stack.description().timePoints > 1;
    m_size.figure->setToolTip(tr("%1%2, against %3 of uncompressed voxels")
                                  .arg(measured ? tr("Measured") : tr("Estimated"),
                                       perTimePoint ? tr(" for this time point") : "",
                                       bytesText(static_cast<std::int64_t>(rawBytes))));
}

void PayoffPanel::showError(double rmsError, double inNoise, bool measured, bool current) {
    const QString name = measured ? tr("error") : tr("est. error");
    m_error.present(aboutUnless(measured) + numberText(rmsError),
                    inNoise > 0 ? tr("%1, %2× noise").arg(name, numberText(inNoise, 2))
                                : tr("%1, RMS").arg(name),
                    current);
}

} // namespace apr::gui
