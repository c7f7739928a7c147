#include "engine/formats/hdf5/write_driver.h"

#include "engine/formats/hdf5/handle.h"

#include <H5FDdevelop.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

namespace apr::hdf5 {
namespace {

/// Set while this thread is in closeIdentifier().
thread_local int* closingError = nullptr;
thread_local FileImage* imageToOpen = nullptr;

struct WrittenFile : H5FD_t {
    /// If set, it stands for the path and the stream.
    FileImage* image = nullptr;
    std::filesystem::path path;
    std::filebuf stream;
    haddr_t allocated = 0;
    haddr_t length = 0;
    /// Once a write has failed the file is lost, and later ones are dropped.
    int error = 0;
};

/// The chunk that this thread is storing in writeChunk(), and its place once that is known.
struct PendingChunk {
    const void* bytes = nullptr;
    std::size_t size = 0;
    WrittenFile* file = nullptr;
    haddr_t address = 0;
};
thread_local PendingChunk pendingChunk;

bool resize(FileImage& image, std::size_t size) {
    try {
        image.resize(size);
        return true;
    } catch (const std::bad_alloc&) {
        errno = ENOMEM;
        return false;
    }
}

bool put(WrittenFile& file, haddr_t address, const void* bytes, std::size_t size) {
    if (FileImage* const image = file.image) {
        return resize(*image, std::max<std::size_t>(image->size(), address + size)) &&
               std::memcpy(image->data() + address, bytes, size) != nullptr;
    }
    const auto count = static_cast<std::streamsize>(size);
    return file.stream.pubseekpos(static_cast<std::streamoff>(address)) >= 0 &&
           file.stream.sputn(static_cast<const char*>(bytes), count) == count;
}

WrittenFile& written(H5FD_t* file) {
    return *static_cast<WrittenFile*>(file);
}

herr_t reportError(int error) {
    if (closingError != nullptr) {
        *closingError = error;
        return 0;
    }
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_IO, H5E_WRITEERROR, "%s",
             std::generic_category().message(error).c_str());
    return -1;
}

herr_t failFile(WrittenFile& file, int error) {
    file.error = error != 0 ? error : EIO;
    return reportError(file.error);
}

H5FD_t* openFile(const char* name, unsigned flags, hid_t /*access*/, haddr_t /*largestAddress*/) {
    auto file = std::make_unique<WrittenFile>();
    if (imageToOpen != nullptr) {
        file->image = imageToOpen;
        file->length = imageToOpen->size();
        return file.release();
    }
    file->path = name;
    file->stream.pubsetbuf(nullptr, 0);
    const auto mode = std::ios::in | std::ios::out | std::ios::binary;
    if (file->stream.open(name, (flags & H5F_ACC_TRUNC) != 0 ? mode | std::ios::trunc : mode) == nullptr) {
        reportError(errno);
        return nullptr;
    }
    file->length = file->stream.pubseekoff(0, std::ios::end);
    return file.release();
}

herr_t closeFile(H5FD_t* base) {
    const std::unique_ptr<WrittenFile> file(&written(base));
    const bool closed = file->image != nullptr || file->stream.close() != nullptr;
    const int error = !closed && file->error == 0 ? errno : file->error;
    if (closingError != nullptr && error != 0) {
        *closingError = error;
    }
    return 0;
}

herr_t readBytes(H5FD_t* base, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address, std::size_t size,
                 void* bytes) {
    WrittenFile& file = written(base);
    // What was allocated but not yet written reads as zeros.
    std::memset(bytes, 0, size);
    if (const FileImage* image = file.image) {
        if (address < image->size()) {
            std::memcpy(bytes, image->data() + address, std::min<std::size_t>(size, image->size() - address));
        }
        return 0;
    }
    try {
        file.stream.pubseekpos(static_cast<std::streamoff>(address));
        file.stream.sgetn(static_cast<char*>(bytes), static_cast<std::streamsize>(size));
    } catch (const std::ios::failure&) {
        return failFile(file, errno);
    }
    return 0;
}

herr_t writeBytes(H5FD_t* base, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address, std::size_t size,
                  const void* bytes) {
    WrittenFile& file = written(base);
    if (file.error != 0) {
        return 0;
    }
    if (bytes == pendingChunk.bytes && size == pendingChunk.size) {
        pendingChunk = {nullptr, 0, &file, address};
    } else if (!put(file, address, bytes, size)) {
        return failFile(file, errno);
    }
    file.length = std::max(file.length, address + size);
    return 0;
}

herr_t fitLength(H5FD_t* base, hid_t /*transfer*/, bool /*closing*/) {
    WrittenFile& file = written(base);
    std::error_code error;
    if (file.error == 0 && file.length != file.allocated) {
        if (file.image == nullptr) {
            std::filesystem::resize_file(file.path, file.allocated, error);
        } else if (!resize(*file.image, file.allocated)) {
            error = std::make_error_code(std::errc::not_enough_memory);
        }
        file.length = file.allocated;
    }
    return error ? failFile(file, error.value()) : 0;
}

hid_t registerDriver() {
    H5FD_class_t driver{};
    driver.version = H5FD_CLASS_VERSION;
    // From the range that HDF5 leaves for private use. It is not stored in files.
    driver.value = 400;
    driver.name = "apr_write";
    driver.maxaddr = INT64_MAX;
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.open = openFile;
    driver.close = closeFile;
    driver.read = readBytes;
    driver.write = writeBytes;
    driver.truncate = fitLength;
    driver.query = [](const H5FD_t*, unsigned long* features) {
        *features = H5FD_FEAT_ACCUMULATE_METADATA;
        return 0;
    };
    driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
        return static_cast<const WrittenFile*>(file)->length;
    };
    driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) {
        return static_cast<const WrittenFile*>(file)->allocated;
    };
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
        written(file).allocated = end;
        return 0;
    };
    const H5FD_mem_t freeLists[] = H5FD_FLMAP_DICHOTOMY;
    std::ranges::copy(freeLists, driver.fl_map);
    return H5FDregister(&driver);
}

} // namespace

hid_t writeDriver() {
    static const hid_t driver = registerDriver();
    return driver;
}

ImageScope::ImageScope(FileImage& image) {
    imageToOpen = &image;
}

ImageScope::~ImageScope() {
    imageToOpen = nullptr;
}

void writeChunk(hid_t dataset, hsize_t firstItem, std::span<const std::byte> bytes) {
    prepareThread();
    auto turn = takeTurn();
    pendingChunk = {bytes.data(), bytes.size()};
    const herr_t status = H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &firstItem, bytes.size(), bytes.data());
    const PendingChunk placed = std::exchange(pendingChunk, {});
    if (status < 0) {
        throwLastFailure();
    }
    turn.unlock();
    if (placed.file != nullptr && !put(*placed.file, placed.address, bytes.data(), bytes.size())) {
        placed.file->error = errno != 0 ? errno : EIO;
        throw Failure(std::generic_category().message(placed.file->error));
    }
}

int closeIdentifier(hid_t id) {
    int error = 0;
    closingError = &error;
    const bool closed = H5Idec_ref(id) >= 0;
    closingError = nullptr;
    return closed || error != 0 ? error : -1;
}

} // namespace apr::hdf5
