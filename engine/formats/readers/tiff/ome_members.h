#pragma once

#include "engine/formats/readers/tiff/conventions.h"
#include "engine/formats/readers/tiff/ome_xml.h"

#include <map>

namespace apr::readers {

/// The OME-XML of a set of files, and the way from the names in it to the files, which may have been renamed.
class OmeMembers {
public:
    /// Follows a BinaryOnly element to the file that has the whole XML. `tiff` must outlive it.
    explicit OmeMembers(const OpenedTiff& tiff);
    explicit OmeMembers(const std::filesystem::path& companion);

    /// Frees the tree first, since both can be large.
    [[nodiscard]] std::string releaseText() &&;
    [[nodiscard]] const std::filesystem::path& xmlFile() const { return m_xmlFile; }
    [[nodiscard]] const std::vector<OmeImage>& images() const { return m_images; }

    /// Whether a TiffData element refers to the TIFF that was opened.
    [[nodiscard]] bool isOpenedFile(pugi::xml_node tiffData) const;
    /// Empty if the file cannot be found.
    [[nodiscard]] std::filesystem::path fileOf(pugi::xml_node tiffData);

private:
    void parse(std::string_view text, const std::filesystem::path& file);
    void load(const std::filesystem::path& file);
    void findOwnName();
    [[nodiscard]] std::filesystem::path locate(const std::string& name, const std::string& uuid);

    std::filesystem::path m_opened;
    std::string m_openedUuid;
    /// The name under which the XML knows the opened file.
    std::string m_openedName;
    std::filesystem::path m_xmlFile;
    /// The opened file's description, or `m_loadedText`.
    std::string_view m_text;
    std::string m_loadedText;
    pugi::xml_document m_document;
    std::vector<OmeImage> m_images;
    /// The UUID of each file that the XML names.
    std::map<std::string, std::string> m_listed;
    /// The other files in the folder, by UUID, once one was missed.
    std::optional<std::map<std::string, std::filesystem::path>> m_unlisted;
};

} // namespace apr::readers
