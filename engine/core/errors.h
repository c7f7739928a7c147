#pragma once

#include <stdexcept>

namespace apr {

/// A failure whose text is meant for the user: it names the file, the cause and, if any, a remedy.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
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
