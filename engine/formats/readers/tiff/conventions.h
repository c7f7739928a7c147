#pragma once

#include "engine/formats/readers/tiff/tiff_set.h"

namespace apr::readers {

/// The file that was opened.
struct OpenedTiff {
    explicit OpenedTiff(OpenRequest openRequest);

    OpenRequest request;
    std::shared_ptr<const TiffStream> stream;
    std::shared_ptr<TiffFile> file;
    /// Of the first page that is an image.
    TiffDirectory directory;
    std::string description;

    /// A plan with this file as file 0 and, unless it is given no name, its description as metadata.
    [[nodiscard]] TiffPlan startPlan(std::string format, std::string axesOrigin,
                                     std::string descriptionName = "image_description") const;
    /// Along y and x. The resolution tags count pixels per `unit`, by default the unit that the TIFF names.
    /// If that is the inch, which TIFF assumes where a writer knows none, the size is unknown.
    [[nodiscard]] LengthsUm sizeFromResolution(std::string_view unitY = {},
                                               std::string_view unitX = {}) const;
};

/// Each convention gives nothing for a file that does not follow it.
[[nodiscard]] std::optional<TiffPlan> planOmeTiff(const OpenedTiff& tiff);
[[nodiscard]] std::optional<TiffPlan> planMicroManager(const OpenedTiff& tiff);
[[nodiscard]] std::optional<TiffPlan> planLsm(const OpenedTiff& tiff);
[[nodiscard]] std::optional<TiffPlan> planMetaMorph(const OpenedTiff& tiff);
[[nodiscard]] std::optional<TiffPlan> planScanImage(const OpenedTiff& tiff);
[[nodiscard]] std::optional<TiffPlan> planImageJ(const OpenedTiff& tiff);
[[nodiscard]] std::optional<TiffPlan> planShaped(const OpenedTiff& tiff);

/// The distance between `count` planes, if their heights are known and rise evenly.
[[nodiscard]] std::optional<double>
evenStepUm(std::int64_t count, const std::function<std::optional<double>(std::int64_t)>& heightUm);

/// Takes the pages as z. `doubt` says why they may well be something else.
[[nodiscard]] TiffPlan planPlainTiff(const OpenedTiff& tiff, std::string doubt = {});

/// By the first convention that the file follows.
[[nodiscard]] TiffPlan planTiff(const OpenedTiff& tiff);

/// For a companion file: OME-XML on its own, which lists the TIFF files.
[[nodiscard]] TiffPlan planOmeCompanion(const OpenRequest& request);

/// Adds the metadata that Micro-Manager keeps outside the OME-XML, if the file has any.
void keepMicroManagerMetadata(const OpenedTiff& tiff, SourceDescription& description);

/// Checks the plan against the files, and makes its pages one array.
[[nodiscard]] StoredImage assembleTiff(TiffPlan plan, const OpenRequest& request);

} // namespace apr::readers
