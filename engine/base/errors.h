#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace apr {

/// What the user can do about a message. The command line and the window each word it for their own controls.
enum class Remedy : std::uint8_t {
    None,
    /// Choose another name for the output, or allow replacing it.
    Overwrite,
    /// Take the readable part of an interrupted acquisition.
    AcceptPartial,
    /// Say that absent chunks are meant to be empty.
    AcceptSparse,
    SetAxes,
    /// Say what the parts of the file names count. Message::pattern is the likeliest way.
    SetPattern,
    ChooseSeries,
    ChooseRegion,
    ChooseSteeringChannels,
    /// To Message::bytes at least.
    RaiseMemoryLimit,
    LowerMemoryLimit,
    UseCpu,
};

/// Something that the user should read: why work failed, or a note on work that succeeded.
struct Message {
    /// Names no option and no control.
    std::string cause;
    Remedy remedy = Remedy::None;
    /// Empty if it is about no file.
    std::filesystem::path file;
    /// The amount of memory that the remedy names.
    std::uint64_t bytes = 0;
    /// The pattern of file names that the remedy offers.
    std::string pattern;

    Message() = default;
    Message(std::string text, Remedy advice = Remedy::None, std::filesystem::path about = {},
            std::uint64_t amount = 0)
        : cause(std::move(text)), remedy(advice), file(std::move(about)), bytes(amount) {}

    /// The file and the cause, without the remedy.
    [[nodiscard]] std::string text() const { return file.empty() ? cause : file.string() + ": " + cause; }
    [[nodiscard]] bool empty() const { return cause.empty(); }
    bool operator==(const Message&) const = default;
};

/// The Message::text() of each.
[[nodiscard]] inline std::vector<std::string> textsOf(const std::vector<Message>& messages) {
    std::vector<std::string> texts;
    for (const Message& message : messages) {
        texts.push_back(message.text());
    }
    return texts;
}

/// A failure that the user should see. what() gives Message::text().
class Error : public std::runtime_error {
public:
    explicit Error(Message message) : std::runtime_error(message.text()), m_message(std::move(message)) {}
    explicit Error(std::string cause, Remedy remedy = Remedy::None)
        : Error(Message(std::move(cause), remedy)) {}
    Error(std::filesystem::path file, std::string cause, Remedy remedy = Remedy::None)
        : Error(Message(std::move(cause), remedy, std::move(file))) {}

    [[nodiscard]] const Message& message() const { return m_message; }

private:
    Message m_message;
};

/// A source, mask, preset or .apr file cannot be read.
class InputError : public Error {
public:
    using Error::Error;
};

/// A parameter or selection is out of range.
class SettingsError : public Error {
public:
    using Error::Error;
};

class OutputError : public Error {
public:
    using Error::Error;
};

/// The memory budget or the machine is too small for the job.
class MemoryError : public Error {
public:
    using Error::Error;
};

/// There is no usable GPU, or it failed or ran out of memory.
class DeviceError : public Error {
public:
    using Error::Error;
};

} // namespace apr
