#include "gui/models/preview/lost_places_model.h"

#include "engine/formats/apr/apr_file.h"
#include "engine/formats/export/image_writers.h"
#include "engine/jobs/verify/verify.h"
#include "engine/tuning/preview/lattice_reading.h"

#include <cmath>

namespace apr::gui {
namespace {

/// An object may lie in just one of the two planes that a place spans.
Voxel worstVoxel(const Volume& original, const Voxel& first, double loss, const RunControl& control) {
    Shape shape = original.shape();
    for (int axis = 0; axis < 3; ++axis) {
        along(shape, axis) = std::clamp(along(shape, axis) - first[axis], 0, 2);
    }
    if (loss == 0 || shape.count() == 0) {
        return first;
    }
    const std::vector<float> values =
        readLattice(original, Lattice{{first[0], 1, shape.z}, {first[1], 1, shape.y}, {first[2], 1, shape.x}},
                    {}, control);
    const auto worst = std::ranges::max_element(values, {}, [loss](float value) {
        return !std::isfinite(value) ? std::numeric_limits<float>::infinity() : loss < 0 ? value : -value;
    });
    const auto index = static_cast<int>(worst - values.begin());
    return {first[0] + index / (shape.y * shape.x), first[1] + index / shape.x % shape.y,
            first[2] + index % shape.x};
}

LostPlaces movedInto(const Box& region, LostPlaces lost) {
    for (LostPlace& place : lost.worst) {
        place.z += region.z.begin;
        place.y += region.y.begin;
        place.x += region.x.begin;
    }
    return lost;
}

/// What to compare an .apr file with; empty if it lost nothing, or if that would take long unasked.
std::filesystem::path sourceToSearch(const Stack& stack) {
    constexpr std::uint64_t mostBytesUnasked = std::uint64_t{4} << 30;
    const std::vector<MeasuredError>& errors = stack.apr->facts().measuredErrors;
    const auto isWhole = [](const MeasuredError& error) { return error.lostPlaces == 0U; };
    if (!errors.empty() && std::ranges::all_of(errors, isWhole)) {
        return {};
    }
    const SourceDescription& description = stack.apr->description();
    const bool isQuick =
        imageBytes(description) / std::max<std::size_t>(1, description.files.size()) <= mostBytesUnasked;
    const bool losesSome =
        std::ranges::any_of(errors, [](const MeasuredError& error) { return error.lostPlaces > 0U; });
    return stack.original || !losesSome || !isQuick ? stack.originalPath : stack.recordedSource;
}

} // namespace

LostPlacesModel::LostPlacesModel(const StackModel& stack, ViewModel& view, PreviewModel& preview)
    : m_stack(stack), m_view(view), m_preview(preview) {
    connect(&stack, &StackModel::stackChanged, this, [this] {
        m_reader.cancelAll();
        m_verifier.cancelAll();
        m_input = m_preview.input();
        m_channels.clear();
        m_stop.reset();
        m_fileTime.reset();
        m_file.clear();
        m_report.reset();
        Q_EMIT changed();
    });
    connect(&view, &ViewModel::changed, this, &LostPlacesModel::followFile);
    connect(&m_verifier, &TaskWorker::taskEnded, this, &LostPlacesModel::changed);
    connect(&m_verifier, &TaskWorker::failed, this, &LostPlacesModel::failed);
    connect(&preview, &PreviewModel::figuresChanged, this, &LostPlacesModel::dropIfStale);
    connect(&preview, &PreviewModel::settled, this, &LostPlacesModel::search);
    connect(&m_reader, &TaskWorker::failed, this, &LostPlacesModel::failed);
}

const LostPlaces* LostPlacesModel::of(int channel) const {
    const auto found = m_channels.find(channel);
    return found == m_channels.end() ? nullptr : &found->second;
}

bool LostPlacesModel::isSearching() const {
    return m_stack.isTunable() ? m_channels.empty() && m_preview.error().empty() : !m_verifier.isIdle();
}

void LostPlacesModel::dropIfStale() {
    if (m_input != m_preview.input() || !m_preview.error().empty()) {
        m_input = m_preview.input();
        m_channels.clear();
        m_stop.reset();
        Q_EMIT changed();
    }
}

void LostPlacesModel::search() {
    if (!m_stack.isTunable() || !isSearching()) {
        return;
    }
    // Anything more urgent interrupts the task, which then goes on with the channels that are left.
    const auto found = std::make_shared<std::map<int, LostPlaces>>();
    const auto work = [this, found, subject = m_input.subject](Preview& preview, const TaskContext& context) {
        for (auto index = static_cast<int>(found->size()); index < std::ssize(subject.channels); ++index) {
            found->emplace(subject.channels[index],
                           movedInto(subject.region, preview.lostPlaces(index, context.control)));
        }
        // The preview cancels this step whenever its input changes, so nothing stale arrives.
        context.deliver([this, channels = *found] {
            m_channels = channels;
            Q_EMIT changed();
        });
    };
    m_preview.worker().submit(PreviewWorker::Losses, work);
}

void LostPlacesModel::followFile() {
    const Stack& stack = m_stack.stack();
    if (!stack.apr || std::exchange(m_fileTime, m_view.time()) == m_view.time()) {
        return;
    }
    const std::filesystem::path file = stack.apr->fileAt(m_view.time());
    if (std::exchange(m_file, file) != file) {
        m_report.reset();
        m_verifier.cancelAll();
        if (const std::filesystem::path source = sourceToSearch(stack); !source.empty()) {
            m_verifier.submit(0, [this, file, source](const TaskContext& context) {
                context.deliver([this, report = std::make_shared<const VerifyReport>(
                                           verifyApr(file, source, {}, context.control))] {
                    m_report = report;
                    takeFromReport();
                });
            });
        }
    }
    takeFromReport();
}

void LostPlacesModel::takeFromReport() {
    m_channels.clear();
    m_stop.reset();
    // Either one file holds all time points, or each file holds one.
    const int storedTime = m_stack.description().files.size() > 1 ? 0 : m_view.time();
    for (int channel = 0; m_report && channel < std::ssize(m_report->channels); ++channel) {
        const ChannelReport& own = m_report->channels[channel];
        LostPlaces& lost = m_channels[channel];
        lost = {own.lostPerTimePoint.at(storedTime), true, {}};
        for (const ErrorPlace& place : own.places) {
            if (place.time == storedTime) {
                lost.worst.push_back({place.z, place.y, place.x, static_cast<float>(place.inNoise)});
            }
        }
    }
    Q_EMIT changed();
}

bool LostPlacesModel::canStep() const {
    return std::ranges::any_of(m_channels, [](const auto& own) { return !own.second.worst.empty(); });
}

void LostPlacesModel::step(int direction) {
    auto own = m_channels.find(m_view.channel());
    if (own == m_channels.end() || own->second.worst.empty()) {
        own = std::ranges::find_if(m_channels, [](const auto& other) { return !other.second.worst.empty(); });
    }
    if (own == m_channels.end()) {
        return;
    }
    const auto& [channel, lost] = *own;
    const auto count = static_cast<int>(lost.worst.size());
    m_stop =
        Stop{channel, m_stop && m_stop->channel == channel ? (m_stop->index + direction + count) % count : 0};
    const LostPlace& place = lost.worst[m_stop->index];
    show(channel, m_view.time(), {place.z, place.y, place.x}, place.excess);
}

std::optional<int> LostPlacesModel::shownIndex() const {
    const std::optional<Voxel> shown = m_view.place();
    if (!shown || !m_stop || m_stop->channel != m_view.channel()) {
        return {};
    }
    const LostPlace& place = m_channels.at(m_stop->channel).worst[m_stop->index];
    for (int axis = 0; axis < 3; ++axis) {
        if (!Range{along(place, axis), along(place, axis) + 2}.contains((*shown)[axis])) {
            return {};
        }
    }
    return m_stop->index;
}

void LostPlacesModel::show(int channel, int time, const Voxel& first, double loss) {
    m_reader.submit(0, [=, this, stack = m_stack.stack()](const TaskContext& context) {
        const Voxel voxel = worstVoxel(*stack.originalVolume(channel, time), first, loss, context.control);
        context.deliver([=, this] { m_view.showPlace(channel, time, voxel); });
    });
}

} // namespace apr::gui
