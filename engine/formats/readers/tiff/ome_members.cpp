#include "engine/formats/readers/tiff/ome_members.h"

#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/limits.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/file_names.h"
#include "engine/formats/readers/text/plain_text.h"

#include <tiff.h>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

std::string xmlIn(const fs::path& path) {
    if (const InputFile file(path); !isTiffSignature(file.head(4))) {
        return file.wholeText();
    }
    const TiffStream stream(path);
    return TiffDirectory(stream, stream.firstDirectory).text(TIFFTAG_IMAGEDESCRIPTION);
}

std::string uuidIn(const fs::path& path) {
    try {
        return omeUuid(parseXml(xmlIn(path), "OME-XML"));
    } catch (const ReadFailure&) {
        return {};
    }
}

std::string nameIn(pugi::xml_node tiffData) {
    return childNamed(tiffData, "UUID").attribute("FileName").value();
}

std::string uuidOf(pugi::xml_node tiffData) {
    return std::string(trimmed(childNamed(tiffData, "UUID").text().get()));
}

bool isPresent(const fs::path& path) {
    std::error_code unreadable;
    return fs::is_regular_file(path, unreadable);
}

} // namespace

OmeMembers::OmeMembers(const OpenedTiff& tiff)
    : m_opened(tiff.request.path), m_openedName(m_opened.filename().string()) {
    parse(tiff.description, m_opened);
    m_openedUuid = omeUuid(m_document);
    if (const pugi::xml_node link = childNamed(m_document.document_element(), "BinaryOnly")) {
        const std::string name = link.attribute("MetadataFile").value();
        const fs::path master = locate(name, link.attribute("UUID").value());
        if (master.empty()) {
            fail("its OME-XML is kept in {}, which is missing", name);
        }
        m_unlisted.reset();
        load(master);
    }
    findOwnName();
}

OmeMembers::OmeMembers(const fs::path& companion) {
    load(companion);
}

std::string OmeMembers::releaseText() && {
    m_images.clear();
    m_document.reset();
    return m_loadedText.empty() ? std::string(m_text) : std::move(m_loadedText);
}

void OmeMembers::load(const fs::path& file) {
    m_document.reset();
    m_loadedText = xmlIn(file);
    parse(m_loadedText, file);
}

void OmeMembers::parse(std::string_view text, const fs::path& file) {
    m_document = parseXml(text, "OME-XML");
    m_text = text;
    m_xmlFile = file;
    m_images.clear();
    m_listed.clear();
    for (const pugi::xml_node node : childrenNamed(m_document.document_element(), "Image")) {
        if (m_images.size() == limits::series) {
            fail("its OME-XML describes more than the {} images that are supported", limits::series);
        }
        for (const pugi::xml_node tiffData :
             childrenNamed(m_images.emplace_back(node).pixels(), "TiffData")) {
            if (!nameIn(tiffData).empty()) {
                m_listed.emplace(nameIn(tiffData), uuidOf(tiffData));
            }
            if (std::ssize(m_listed) > limits::omeFiles) {
                fail("its OME-XML names more than the {} files that are supported", limits::omeFiles);
            }
        }
    }
}

void OmeMembers::findOwnName() {
    const auto hasOwnUuid = [this](const auto& entry) {
        return !m_openedUuid.empty() && entry.second == m_openedUuid;
    };
    // Some writers give all files one UUID, which then tells nothing.
    if (std::ranges::count_if(m_listed, hasOwnUuid) == 1) {
        m_openedName = std::ranges::find_if(m_listed, hasOwnUuid)->first;
    } else if (m_listed.size() == 1 && m_xmlFile == m_opened) {
        m_openedName = m_listed.begin()->first;
    } else if (m_openedUuid.empty() && !m_listed.contains(m_openedName)) {
        // Micro-Manager's files do not state their own UUID.
        const auto isMissing = [this](const auto& entry) {
            return !isPresent(m_xmlFile.parent_path() / entry.first);
        };
        if (std::ranges::count_if(m_listed, isMissing) == 1) {
            m_openedName = std::ranges::find_if(m_listed, isMissing)->first;
        }
    }
}

bool OmeMembers::isOpenedFile(pugi::xml_node tiffData) const {
    if (const std::string name = nameIn(tiffData); !name.empty()) {
        return name == m_openedName;
    }
    const std::string uuid = uuidOf(tiffData);
    return uuid.empty() || m_openedUuid.empty() ? m_xmlFile == m_opened : uuid == m_openedUuid;
}

fs::path OmeMembers::fileOf(pugi::xml_node tiffData) {
    if (isOpenedFile(tiffData)) {
        return m_opened;
    }
    return childNamed(tiffData, "UUID") ? locate(nameIn(tiffData), uuidOf(tiffData)) : m_xmlFile;
}

fs::path OmeMembers::locate(const std::string& name, const std::string& uuid) {
    if (fs::path named = m_xmlFile.parent_path() / name;
        !name.empty() && named != m_opened && isPresent(named)) {
        return named;
    }
    if (!m_unlisted) {
        m_unlisted.emplace();
        for (const fs::path& path : listFolder(m_xmlFile.parent_path()).files) {
            const bool mayHoldXml = isTiffName(path) || endsWithAny(path, {".ome", ".ome.xml"});
            if (mayHoldXml && !isHidden(path) && !m_listed.contains(path.filename().string())) {
                m_unlisted->emplace(uuidIn(path), path);
            }
        }
    }
    const auto found = m_unlisted->find(uuid);
    return uuid.empty() || found == m_unlisted->end() ? fs::path() : found->second;
}

} // namespace apr::readers
