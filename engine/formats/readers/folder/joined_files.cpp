#include "engine/formats/readers/folder/joined_files.h"

#include "engine/formats/readers/array/chunk_cache.h"
#include "engine/formats/readers/open_location.h"
#include "engine/formats/readers/read_failure.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <deque>

namespace apr::readers {
namespace {

StoredImage openMember(OpenRequest request, const std::string& name) {
    request.path /= name;
    request.options.pattern.clear();
    try {
        StoredImage image = openLocation(request);
        if (std::ranges::count(image.shortfall.readable, false) > 0) {
            throw ReadFailure(image.shortfall.cause,
                              image.shortfall.mayBeSparse ? Remedy::AcceptSparse : Remedy::None);
        }
        return image;
    } catch (const ReadFailure& failure) {
        throw ReadFailure(name + ": " + failure.what(), failure.remedy());
    }
}

/// Equal for files that can be joined.
std::string layoutOf(const StoredImage& image) {
    Axes axes = image.axes;
    std::erase_if(axes, [](const Axis& axis) { return axis.length == 1; });
    const std::size_t series = image.description.series.size();
    return fmt::format("{} ({}), {}{}, with {} axes in its {} file", lengthsText(lengthsOf(axes)),
                       lettersOf(image.axes), image.type.name(),
                       series > 1 ? fmt::format(", one of {} images", series) : "", image.axes.size(),
                       image.description.format);
}

class JoinedArray final : public StoredArray {
public:
    JoinedArray(OpenRequest request, const FileGrid& grid, const StoredImage& first)
        : m_request(std::move(request)),
          m_names(grid.files),
          m_counts(lengthsOf(grid.axes)),
          m_firstName(grid.firstFile()),
          m_layout(layoutOf(first)),
          m_lengths(lengthsOf(first.axes)),
          m_chunk(first.array->chunkShape()),
          m_decodedBytes(first.array->decodedChunkBytes()) {
        m_chunk.insert(m_chunk.begin(), m_counts.size(), 1);
    }

    [[nodiscard]] Index chunkShape() const override { return m_chunk; }
    [[nodiscard]] std::int64_t decodedChunkBytes() const override { return m_decodedBytes; }

    void read(const Region& region) const override {
        forEachSubarray(m_counts, region, [this](std::int64_t member, const Region& inFile) {
            const std::shared_ptr<const StoredArray> array = arrayOf(member);
            try {
                array->read(inFile);
            } catch (const ReadFailure& failure) {
                fail("{}: {}", m_names[member], failure.what());
            }
        });
    }

    void requireAlike(const StoredImage& image, const std::string& name) const {
        if (layoutOf(image) != m_layout || lengthsOf(image.axes) != m_lengths) {
            fail("{} is {}, where {} is {}", name, layoutOf(image), m_firstName, m_layout);
        }
    }

private:
    /// A process may have only so many files open.
    std::shared_ptr<const StoredArray> arrayOf(std::int64_t member) const {
        constexpr std::size_t mostOpen = 32;
        std::unique_lock lock(m_mutex);
        if (const auto found = std::ranges::find(m_open, member, &Opened::first); found != m_open.end()) {
            return found->second;
        }
        lock.unlock();
        OpenRequest request = m_request;
        request.cache = std::make_shared<ChunkCache>(m_request.cache, member);
        const StoredImage image = openMember(request, m_names[member]);
        requireAlike(image, m_names[member]);
        lock.lock();
        m_open.emplace_front(member, image.array);
        m_open.resize(std::min(m_open.size(), mostOpen));
        return image.array;
    }

    using Opened = std::pair<std::int64_t, std::shared_ptr<const StoredArray>>;

    OpenRequest m_request;
    std::vector<std::string> m_names;
    Index m_counts;
    std::string m_firstName;
    std::string m_layout;
    Index m_lengths;
    Index m_chunk;
    std::int64_t m_decodedBytes;
    mutable std::mutex m_mutex;
    /// The newest first.
    mutable std::deque<Opened> m_open;
};

/// What the joined image takes from each of its files.
struct MemberFacts {
    /// Empty if it is readable.
    std::string lack;
    bool mayBeSparse = false;
    std::vector<std::filesystem::path> files;
    std::vector<std::string> leftOut;
    std::vector<Message> notes;
};

MemberFacts factsOf(const OpenRequest& request, const std::string& name, const JoinedArray& array) {
    StoredImage image;
    try {
        image = openMember(request, name);
    } catch (const ReadFailure& failure) {
        return {failure.what(), failure.remedy() == Remedy::AcceptSparse, {}, {}, {}};
    }
    array.requireAlike(image, name);
    return {{}, false, image.description.files, image.description.leftOut, image.description.notes};
}

void addFacts(StoredImage& image, const MemberFacts& member) {
    SourceDescription& description = image.description;
    image.shortfall.readable.push_back(member.lack.empty());
    if (image.shortfall.cause.empty()) {
        image.shortfall.cause = member.lack;
        image.shortfall.mayBeSparse = member.mayBeSparse;
    }
    description.files.insert(description.files.end(), member.files.begin(), member.files.end());
    std::ranges::copy_if(
        member.leftOut, std::back_inserter(description.leftOut),
        [&](const std::string& part) { return std::ranges::count(description.leftOut, part) == 0; });
    std::ranges::copy_if(member.notes, std::back_inserter(description.notes), [&](const Message& note) {
        return std::ranges::count(description.notes, note.cause, &Message::cause) == 0;
    });
}

/// The files number their chunks alike, so each needs a cache of its own.
OpenRequest forOpeningOnly(OpenRequest request) {
    request.cache = std::make_shared<ChunkCache>(defaultCacheBytes);
    return request;
}

} // namespace

SourceDescription describeMember(const OpenRequest& request, const std::string& name) {
    OpenRequest own = forOpeningOnly(request);
    own.options.series.reset();
    return openMember(own, name).description;
}

StoredImage joinFiles(const OpenRequest& request, const FileGrid& grid, int series) {
    OpenRequest each = request;
    each.options.series = series;
    StoredImage image = openMember(forOpeningOnly(each), grid.firstFile());
    const auto array = std::make_shared<JoinedArray>(each, grid, image);
    std::vector<MemberFacts> members(grid.files.size(), {grid.gap, false, {}, {}, {}});
    tbb::parallel_for(std::size_t{0}, members.size(), [&](std::size_t i) {
        if (!grid.files[i].empty()) {
            members[i] = factsOf(forOpeningOnly(each), grid.files[i], *array);
        }
    });
    SourceDescription& description = image.description;
    const std::int64_t planes = lengthAlong(image.axes, 'T') * lengthAlong(image.axes, 'Z');
    image.shortfall = {grid.axes.size(), {}, planes, {}};
    description.files.clear();
    for (const MemberFacts& member : members) {
        addFacts(image, member);
    }
    if (members.size() > 1 && !description.metadata.empty()) {
        description.leftOut.push_back("The metadata of the files after " + grid.firstFile());
    }
    description.format = fmt::format("Folder of {} files", description.format);
    image.axes.insert(image.axes.begin(), grid.axes.begin(), grid.axes.end());
    image.array = array;
    return image;
}

} // namespace apr::readers
