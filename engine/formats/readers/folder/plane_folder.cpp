#include "engine/formats/readers/folder/plane_folder.h"

#include "engine/formats/readers/folder/joined_files.h"
#include "engine/formats/readers/folder/known_names.h"
#include "engine/formats/readers/folder/name_guess.h"
#include "engine/formats/readers/folder/tiff_folder.h"
#include "engine/formats/readers/format_table.h"
#include "engine/formats/readers/pattern_preview.h"
#include "engine/formats/readers/png/png_planes.h"
#include "engine/formats/readers/read_failure.h"
#include "engine/formats/readers/text/plain_text.h"
#include "engine/formats/readers/vendor/vendor_facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace apr::readers {
namespace fs = std::filesystem;
namespace {

using Paths = std::vector<std::string>;

template <class Test>
Paths visibleAmong(Paths entries, const Test& isOfKind) {
    std::erase_if(entries, [&](const fs::path& entry) { return isHidden(entry) || !isOfKind(entry); });
    return entries;
}

bool isImageName(const fs::path& path) {
    return isTiffName(path) || isPngName(path) ||
           std::ranges::any_of(formatTable(), [&](const Format& format) {
               return format.open != nullptr && format.hasExtension(path);
           });
}

/// PNG files beside TIFF files are previews.
Paths imagesAmong(const Paths& entries) {
    const Paths tiffs = visibleAmong(entries, isTiffName);
    const Paths pngs = visibleAmong(entries, isPngName);
    return tiffs.empty() ? pngs : tiffs;
}

Paths namesIn(const FolderListing& listing) {
    Paths names;
    for (const fs::path& file : listing.files) {
        names.push_back(file.filename().string());
    }
    for (const fs::path& folder : listing.folders) {
        names.push_back(folder.filename().string() + '/');
    }
    return names;
}

/// A file that does not open is like no other.
FileKind kindOf(const fs::path& file) {
    try {
        return isPngName(file) ? FileKind{pngFormatOf(file).summary()} : kindOfTiff(file);
    } catch (const ReadFailure&) {
        return {};
    }
}

std::vector<NamedSeries> seriesByPattern(const NamePattern& pattern, const Paths& entries) {
    const Paths images = visibleAmong(entries, isImageName);
    std::vector<NamedSeries> series = listSeries(pattern, images);
    if (series.empty()) {
        fail("none of its image files fits the pattern \"{}\". It holds {}", pattern.text(),
             entries.empty() ? "nothing there" : listSome(images.empty() ? entries : images, 3));
    }
    return series;
}

std::vector<NamedSeries> seriesByGuess(const fs::path& folder, const Paths& images) {
    const NameGuess guess =
        guessNamings(images, [&](const std::string& path) { return kindOf(folder / path); });
    if (guess.namings.empty()) {
        throw ReadFailure(
            fmt::format("it holds separate images, such as {}, rather than numbered planes: open the "
                        "files themselves, unless they are parts of one image",
                        images.front()),
            Remedy::SetPattern);
    }
    if (!guess.doubt.empty()) {
        Message message(plainText(guess.doubt), Remedy::SetPattern, folder);
        message.pattern = guess.namings.front().pattern.text();
        throw InputError(message);
    }
    std::vector<NamedSeries> series;
    for (const auto& [pattern, paths] : guess.namings) {
        std::ranges::move(listSeries(pattern, paths), std::back_inserter(series));
    }
    return series;
}

/// Adds the files of all series to `used`.
StoredImage openSeries(const OpenRequest& request, const std::vector<NamedSeries>& series,
                       std::unordered_set<std::string>& used) {
    // Each file may itself hold several images, such as the stage positions of one time point.
    const std::string first = pathOf(series.front().files.front());
    const SourceDescription inner = isTiffName(first) ? SourceDescription() : describeMember(request, first);
    const auto perFile = static_cast<int>(inner.series.size());
    const int chosen = request.series(series.size() * perFile, inner.seriesIndex);
    const FileGrid grid(series[chosen / perFile]);
    StoredImage image =
        isTiffName(first) ? openTiffGrid(request, grid) : joinFiles(request, grid, chosen % perFile);
    SourceDescription& description = image.description;
    // A guess at the time points or channels within a file still needs its note.
    const auto volumesOn = [](const Axes& axes) { return lengthAlong(axes, 'T') * lengthAlong(axes, 'C'); };
    if (isTiffName(first) || !description.axesOrigin.starts_with("assumed") ||
        volumesOn(image.axes) == volumesOn(grid.axes)) {
        description.axesOrigin =
            request.options.pattern.empty() ? "file names" : "file names, by the user's pattern";
    }
    description.pattern = plainText(series[chosen / perFile].pattern.text());
    description.seriesIndex = chosen;
    description.series.clear();
    for (const NamedSeries& each : series) {
        for (const SeriesDescription& own : inner.series) {
            description.series.push_back({series.size() > 1 ? each.name : "", {}});
            extendName(description.series.back().name, perFile > 1 ? own.name : "");
        }
        std::ranges::transform(each.files, std::inserter(used, used.end()), pathOf);
    }
    if (lengthAlong(grid.axes, 'C') > 1) {
        description.channels.clear();
    }
    if (std::ssize(grid.channelNames) == lengthAlong(image.axes, 'C')) {
        for (const std::string& name : grid.channelNames) {
            description.channels.push_back({name, {}});
        }
    }
    if (lengthAlong(grid.axes, 'Z') > 1) {
        // The contrast of the first plane, which is often empty, does not suit the others.
        for (ChannelDescription& channel : description.channels) {
            channel.displayRange.reset();
        }
    }
    description.notes.insert(description.notes.end(), grid.notes.begin(), grid.notes.end());
    return image;
}

/// The folder's own entries or, if there is no image among them, those of its subfolders too.
Paths entriesToGuessFrom(const fs::path& folder, const FolderListing& listing) {
    Paths own = namesIn(listing);
    if (!imagesAmong(own).empty()) {
        return own;
    }
    return channelFoldersIn(folder, listing).value_or(NamePattern("*/*")).entriesIn(folder);
}

StoredImage openByGuess(const OpenRequest& request, const Paths& entries,
                        std::unordered_set<std::string>& used) {
    const Paths images = imagesAmong(entries);
    const std::string first = images.empty() ? "" : groupByWords(images).front().front();
    const bool isBelow = first.find('/') != std::string::npos;
    const bool standsAlone =
        isTiffName(first) && (images.size() == 1 || describesItself(request.path / first));
    if (images.empty() || (isBelow && standsAlone)) {
        const bool hasFolders = std::ranges::any_of(
            entries, [](const std::string& entry) { return entry.find('/') != std::string::npos; });
        fail("the folder holds no images{}", hasFolders ? ", only other folders: open one of those" : "");
    }
    if (!standsAlone) {
        return openSeries(request, seriesByGuess(request.path, images), used);
    }
    StoredImage image = openTiffInFolder(request, first);
    for (const fs::path& file : image.description.files) {
        used.insert(file.filename().string());
    }
    return image;
}

} // namespace

StoredImage openPlaneFolder(const OpenRequest& request, const FolderListing& listing) {
    const std::string& pattern = request.options.pattern;
    Paths entries = pattern.empty() ? entriesToGuessFrom(request.path, listing)
                                    : NamePattern(pattern).entriesIn(request.path);
    std::unordered_set<std::string> used;
    StoredImage image = pattern.empty()
                            ? openByGuess(request, entries, used)
                            : openSeries(request, seriesByPattern(NamePattern(pattern), entries), used);
    std::erase_if(entries, [&](const std::string& entry) { return used.contains(entry); });
    if (!entries.empty()) {
        image.description.notes.push_back(fmt::format("Skipped: {}.", listSome(entries, 20)));
    }
    return image;
}

std::vector<fs::path> planeFilesIn(const fs::path& folder, const FolderListing& listing) {
    const auto isPlane = [](const fs::path& file) {
        try {
            // PNG files in colour are mostly figures and screenshots.
            return isPngName(file) ? pngFormatOf(file).isGrey
                                   : !kindOfTiff(file).isStack && !describesItself(file);
        } catch (const std::runtime_error&) {
            return false;
        }
    };
    std::vector<fs::path> planes;
    for (const Paths& group : groupByWords(imagesAmong(namesIn(listing)))) {
        if (group.size() > 1 && isPlane(folder / group.front())) {
            std::ranges::transform(group, std::back_inserter(planes),
                                   [&](const std::string& name) { return folder / name; });
        } else if (planes.empty()) {
            break;
        }
    }
    return planes;
}

std::optional<NamePattern> channelFoldersIn(const fs::path& folder, const FolderListing& listing) {
    for (const std::string_view row : known::instrumentPatterns) {
        if (row.find('/') == std::string_view::npos) {
            continue;
        }
        NamePattern pattern(std::string(row) + ".*");
        const auto isEntered = [&](const fs::path& child) { return pattern.enters(child); };
        if (std::ranges::count_if(listing.folders, isEntered) > 1 && holdsFilesOf(folder, pattern)) {
            return pattern;
        }
    }
    return std::nullopt;
}

bool holdsFilesOf(const fs::path& folder, const NamePattern& pattern) {
    return std::ranges::any_of(visibleAmong(pattern.entriesIn(folder), isImageName),
                               [&](const std::string& path) { return pattern.match(path).has_value(); });
}

} // namespace apr::readers

apr::PatternPreview apr::previewPattern(const std::filesystem::path& folder, const std::string& pattern) {
    using namespace readers;
    try {
        const NamePattern parsed(pattern);
        const Paths entries = parsed.entriesIn(folder);
        const std::vector<NamedSeries> series = seriesByPattern(parsed, entries);
        PatternPreview preview;
        for (std::size_t i = 0; series.size() > 1 && i < series.size(); ++i) {
            preview.series.push_back(series[i].name);
        }
        const FileGrid grid(series.front());
        for (std::size_t i = 0; i < grid.axes.size(); ++i) {
            const char letter = grid.axes[i].letter;
            (letter == 'T'   ? preview.times
             : letter == 'C' ? preview.channels
                             : preview.planes) = grid.labels[i];
        }
        preview.skipped = visibleAmong(entries, isImageName);
        std::erase_if(preview.skipped,
                      [&](const std::string& path) { return parsed.match(path).has_value(); });
        return preview;
    } catch (...) {
        rethrowNaming(folder);
    }
}
