#pragma once

#include "engine/formats/readers/source_description.h"

namespace apr {

/// Divides the metadata of a source among the files of its time points, so that their total size grows only
/// in step with their number. One file takes the whole; docs/file-format.md says what the others hold.
class MetadataShares {
public:
    MetadataShares() = default;
    explicit MetadataShares(const SourceDescription& source);

    /// Everything, apart from what a long OME-XML says about other series.
    [[nodiscard]] const std::vector<MetadataText>& whole() const { return m_whole; }
    /// What describes this time point, and the acquisition as a whole.
    [[nodiscard]] std::vector<MetadataText> ofTimePoint(int time) const;

    /// A text with gaps, which each time point fills with its own part.
    struct Divided {
        std::string name;
        /// One more than there are gaps.
        std::vector<std::string> common;
        /// By gap and then by time point.
        std::vector<std::vector<std::string>> own;
    };

private:
    std::vector<MetadataText> m_whole;
    std::vector<Divided> m_divided;
};

} // namespace apr
