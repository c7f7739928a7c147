#include "engine/formats/readers/read_failure.h"

#include "engine/formats/hdf5/handle.h"
#include "engine/formats/readers/text/plain_text.h"

#include <fmt/format.h>

namespace apr::readers {

void failWith(fmt::string_view cause, fmt::format_args arguments) {
    throw ReadFailure(fmt::vformat(cause, arguments));
}

void rethrowNaming(const std::filesystem::path& path) {
    const auto message = [&](std::string_view cause, Remedy remedy = Remedy::None) {
        return Message(plainText(cause), remedy, path);
    };
    try {
        throw;
    } catch (const hdf5::Failure& failure) {
        throw InputError(message(failure.what()));
    } catch (const Error&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw MemoryError(message("there is not enough memory"));
    } catch (const std::filesystem::filesystem_error& error) {
        throw InputError(message(error.code().message()));
    } catch (const ReadFailure& failure) {
        throw InputError(message(failure.what(), failure.remedy()));
    } catch (const std::exception& error) {
        throw InputError(message(fmt::format("its metadata is malformed ({})", error.what())));
    }
}

} // namespace apr::readers
