#include "gui/models/preview/curves_model.h"

namespace apr::gui {

CurvesModel::CurvesModel(const StackModel& stack, PreviewModel& preview) : m_preview(preview) {
    connect(&stack, &StackModel::stackChanged, this, [this] {
        m_noise.reset();
        m_profile.clear();
        m_tradeOffs.clear();
        Q_EMIT changed();
    });
    connect(&preview, &PreviewModel::settled, this, [this] {
        requestProfile();
        requestTradeOffs();
    });
}

void CurvesModel::setProfileWanted(bool wanted) {
    m_profileWanted = wanted;
    requestProfile();
}

void CurvesModel::setTradeOffsWanted(bool wanted) {
    m_tradeOffsWanted = wanted;
    requestTradeOffs();
}

void CurvesModel::requestProfile() {
    const std::optional<int> channel = m_preview.seriesChannel();
    if (!m_profileWanted || !channel) {
        m_preview.worker().tasks().cancel(PreviewWorker::Profile);
        m_noise.reset();
        m_profile.clear();
        Q_EMIT changed();
        return;
    }
    const int firstPlane = m_preview.input().subject.region.z.begin;
    m_preview.worker().submit(
        PreviewWorker::Profile, [=, this](Preview& preview, const TaskContext& context) {
            context.deliver([this, noise = preview.noise(*channel, context.control)] {
                m_noise = noise;
                Q_EMIT changed();
            });
            std::vector<PlaneNoise> profile = preview.noiseProfile(*channel, context.control);
            for (PlaneNoise& point : profile) {
                point.plane += firstPlane;
            }
            context.deliver([this, profile] {
                m_profile = profile;
                Q_EMIT changed();
            });
        });
}

void CurvesModel::requestTradeOffs() {
    if (!m_tradeOffsWanted) {
        m_preview.worker().tasks().cancel(PreviewWorker::TradeOffs);
        return;
    }
    const int channel = m_preview.seriesChannel().value_or(0);
    m_preview.worker().submit(
        PreviewWorker::TradeOffs, [=, this](Preview& preview, const TaskContext& context) {
            context.deliver([this, points = preview.tradeOffs(channel, context.control)] {
                m_tradeOffs.assign(points.rbegin(), points.rend());
                for (TradeOff& point : m_tradeOffs) {
                    point.cost = m_preview.withMetadata(point.cost);
                }
                Q_EMIT changed();
            });
        });
}

} // namespace apr::gui
