#pragma once

#include "engine/formats/readers/array/axes.h"
#include "engine/formats/readers/source_description.h"
#include "engine/formats/readers/text/xml.h"

namespace apr::readers {

/// Whether a description is meant as OME-XML, sound or not.
[[nodiscard]] bool looksLikeOmeXml(std::string_view text);

/// The UUID of the file that holds the XML; empty if it states none.
[[nodiscard]] std::string omeUuid(const pugi::xml_document& document);

/// One Image element.
class OmeImage {
public:
    explicit OmeImage(pugi::xml_node image) : m_image(image), m_pixels(childNamed(image, "Pixels")) {}

    [[nodiscard]] pugi::xml_node pixels() const { return m_pixels; }
    /// SizeX, SizeC and so on.
    [[nodiscard]] std::int64_t size(char letter) const;
    /// T, C and Z as the pages run through them. A page of several samples is one step along C.
    [[nodiscard]] Axes pageAxes(std::int64_t samplesPerPage) const;
    /// As the first channel states it.
    [[nodiscard]] std::int64_t samplesPerPixel() const;
    /// The length of the axis that a Modulo annotation folds into Z, C or T; 1 if there is none.
    [[nodiscard]] std::int64_t foldedSteps(char letter) const;
    [[nodiscard]] SeriesDescription summary() const;

    /// Sets the voxel size, channels, time interval and stage position.
    void describe(SourceDescription& description) const;

private:
    [[nodiscard]] std::optional<double> timeInterval() const;

    pugi::xml_node m_image;
    pugi::xml_node m_pixels;
};

} // namespace apr::readers
