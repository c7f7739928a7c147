#pragma once

class QWidget;

// The panels that only show and edit models. The models must outlive them.
namespace apr::gui {

class CursorModel;
class CurvesModel;
class DisplayModel;
class LostPlacesModel;
class MeasureModel;
class PreviewModel;
class ResultModel;
class SettingsModel;
class StackModel;
class ViewModel;

/// What the stack is and where each fact came from. The user can correct the facts here.
[[nodiscard]] QWidget* makeFactsPanel(StackModel& stack);

/// How the open .apr file was made.
[[nodiscard]] QWidget* makeAprPanel(const StackModel& stack);

/// Contrast and colours.
[[nodiscard]] QWidget* makeDisplayPanel(const StackModel& stack, ViewModel& view, DisplayModel& display);

/// The tick for a composite, and while that is on, the channels with their colours. Hidden for one channel.
[[nodiscard]] QWidget* makeCompositePanel(const StackModel& stack, ViewModel& view, DisplayModel& display);

/// The profile along the line, or the figures of the box. Hidden while neither tool is chosen.
[[nodiscard]] QWidget* makeMeasurePanel(const StackModel& stack, MeasureModel& measures);

/// The part of the stack to convert: crop box, mask, channels and time points.
[[nodiscard]] QWidget* makeSelectionPanel(const StackModel& stack, SettingsModel& settings,
                                          const ViewModel& view);

/// The estimates of noise and background, and how they vary with brightness and from plane to plane.
[[nodiscard]] QWidget* makeNoisePanel(ViewModel& view, CurvesModel& curves);

/// What the channel in view loses, with a button that shows where, and a warning of what other channels lose.
[[nodiscard]] QWidget* makeLostPlacesPanel(const StackModel& stack, const SettingsModel& settings,
                                           const ResultModel& result, const ViewModel& view,
                                           LostPlacesModel& lostPlaces);

/// The preset and the guard, and folded away, the other parameters and the size target.
[[nodiscard]] QWidget* makeTuningPanel(const StackModel& stack, SettingsModel& settings, ViewModel& view,
                                       const PreviewModel& preview, CurvesModel& curves);

/// The sliders under the views: slice or slab, and channel and time if the stack has them.
[[nodiscard]] QWidget* makeSliceBar(const StackModel& stack, ViewModel& view);

/// The position and values under the cursor, for the status bar.
[[nodiscard]] QWidget* makeCursorLabel(const StackModel& stack, const CursorModel& cursor);

/// The zoom and where previews run, with a busy sign once one takes long; for the status bar.
[[nodiscard]] QWidget* makeActivityLabel(const StackModel& stack, const ViewModel& view,
                                         const PreviewModel& preview);

} // namespace apr::gui
