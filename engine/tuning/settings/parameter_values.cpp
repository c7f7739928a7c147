#include "engine/base/errors.h"
#include "engine/tuning/settings/parameter_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace apr {
namespace {

/// Calls `visit` with the member that holds the parameter, in `thresholds` or else in `settings`.
template <class AnySettings, class AnyOverrides, class Visitor>
auto visitMember(AnySettings& settings, AnyOverrides& thresholds, ParameterId id, Visitor visit) {
    switch (id) {
    case ParameterId::Guard:
        return visit(settings.guard);
    case ParameterId::RelativeError:
        return visit(settings.method.relativeError);
    case ParameterId::Smoothing:
        return visit(settings.method.fields.smoothing);
    case ParameterId::GradientThreshold:
        return visit(thresholds.gradient);
    case ParameterId::ScaleFloor:
        return visit(thresholds.scaleFloor);
    case ParameterId::IntensityThreshold:
        return visit(thresholds.intensity);
    case ParameterId::ScaleCutoff:
        return visit(thresholds.scaleCutoff);
    case ParameterId::Window:
        return visit(settings.method.fields.window);
    case ParameterId::Spacing:
        return visit(settings.method.fields.spacing);
    case ParameterId::SplitBoundary:
        return visit(settings.method.splitBoundary);
    case ParameterId::ConstantScale:
        return visit(settings.method.fields.constantScale);
    case ParameterId::Mask:
        return visit(settings.mask);
    case ParameterId::SteeringChannels:
        return visit(settings.steeringChannels);
    case ParameterId::TargetRatio:
        return visit(settings.targetRatio);
    case ParameterId::Quantize:
        break;
    }
    return visit(settings.quantize);
}

template <class Member>
ParameterValue toValue(const Member& member) {
    if constexpr (std::is_same_v<Member, std::optional<float>>) {
        return member ? ParameterValue(*member) : ParameterValue();
    } else if constexpr (std::is_same_v<Member, int>) {
        return static_cast<float>(member);
    } else {
        if constexpr (requires { member.empty(); }) {
            if (member.empty()) {
                return {};
            }
        }
        return member;
    }
}

template <class Member>
void assign(Member& member, const ParameterValue& value) {
    if (std::holds_alternative<std::monostate>(value)) {
        member = Member{};
    } else if constexpr (std::is_same_v<Member, std::optional<float>>) {
        member = std::get<float>(value);
    } else if constexpr (std::is_same_v<Member, int>) {
        member = static_cast<int>(std::get<float>(value));
    } else {
        member = std::get<Member>(value);
    }
}

std::string allowedNumbers(const Parameter& entry) {
    if (entry.maximum < FLT_MAX) {
        const bool whole = entry.kind == ParameterKind::Integer || entry.kind == ParameterKind::ChannelList;
        return fmt::format("{}a {}number from {} to {}", entry.canBeOff ? "off or " : "",
                           whole ? "whole " : "", entry.minimum, entry.maximum);
    }
    return entry.minimum < 0    ? "a finite number"
           : entry.minimum == 0 ? "a finite number, 0 or more"
                                : "a finite number above 0";
}

void checkNumber(const Parameter& entry, float number) {
    if (entry.canBeOff && number == Settings::guardOff) {
        return;
    }
    const bool fractional = entry.kind == ParameterKind::Integer && number != std::floor(number);
    if (std::isnan(number) || number < entry.minimum || number > entry.maximum || fractional) {
        throw SettingsError(
            fmt::format("{} ({}) must be {}, not {}", entry.label, entry.key, allowedNumbers(entry), number));
    }
}

void check(const Parameter& entry, const ParameterValue& value) {
    if (const auto* number = std::get_if<float>(&value)) {
        checkNumber(entry, *number);
    } else if (const auto* triple = std::get_if<std::array<float, 3>>(&value)) {
        std::ranges::for_each(*triple, [&](float step) { checkNumber(entry, step); });
    } else if (const auto* channels = std::get_if<std::vector<int>>(&value)) {
        std::ranges::for_each(*channels,
                              [&](int channel) { checkNumber(entry, static_cast<float>(channel)); });
    }
}

void checkChannel(int channel) {
    if (channel < 0) {
        throw SettingsError(fmt::format("channels count from 0, so there is no channel {}", channel));
    }
}

} // namespace

ParameterValue parameterValue(const Settings& settings, ParameterId id, std::optional<int> channel) {
    const ThresholdOverrides thresholds = channel ? settings.overridesFor(*channel) : settings.thresholds;
    return visitMember(settings, thresholds, id, [](const auto& member) { return toValue(member); });
}

void setParameter(Settings& settings, ParameterId id, const ParameterValue& value,
                  std::optional<int> channel) {
    const Parameter& entry = parameter(id);
    check(entry, value);
    const bool ownValue = channel && entry.perChannel;
    if (ownValue) {
        checkChannel(*channel);
    }
    const ParameterValue wanted =
        std::holds_alternative<std::monostate>(value) ? parameterValue({}, id) : value;
    ThresholdOverrides& thresholds = ownValue ? settings.channelThresholds[*channel] : settings.thresholds;
    visitMember(settings, thresholds, id, [&](auto& member) { assign(member, wanted); });
    // Settings that mean the same compare equal.
    std::erase_if(settings.channelThresholds,
                  [](const auto& own) { return own.second == ThresholdOverrides{}; });
}

void validate(const Settings& settings) {
    for (const Parameter& entry : parameterTable()) {
        check(entry, parameterValue(settings, entry.id));
        for (const auto& own : settings.channelThresholds) {
            checkChannel(own.first);
            check(entry, parameterValue(settings, entry.id, own.first));
        }
    }
    if (settings.isGuardOnly() && settings.guard == Settings::guardOff) {
        throw SettingsError(
            fmt::format("the preset {} keeps only what the guard keeps, so the guard cannot be off",
                        presetName(settings.preset)));
    }
}

ParameterValue ownParameterValue(const Settings& settings, ParameterId id, int channel) {
    const auto own = settings.channelThresholds.find(channel);
    if (!parameter(id).perChannel || own == settings.channelThresholds.end()) {
        return {};
    }
    return visitMember(settings, own->second, id, [](const auto& member) { return toValue(member); });
}

} // namespace apr
