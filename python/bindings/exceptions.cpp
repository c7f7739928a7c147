#include "python/bindings/exceptions.h"

#include "app/cli/advice.h"
#include "python/bindings/keywords.h"

namespace apr::python {
namespace {

namespace nb = nanobind;

/// A queue keeps only the message of a failure, so that decides wherever it can.
PyObject* typeFor(const Message& message, bool wrongSettings, bool ofInput) {
    if (message.remedy == Remedy::RaiseMemoryLimit || message.remedy == Remedy::LowerMemoryLimit) {
        return PyExc_MemoryError;
    }
    if (message.remedy == Remedy::UseCpu) {
        return PyExc_RuntimeError;
    }
    if (message.remedy == Remedy::Overwrite) {
        return PyExc_FileExistsError;
    }
    if (wrongSettings) {
        return PyExc_ValueError;
    }
    std::error_code unknown;
    const bool isMissing = ofInput && !message.file.empty() &&
                           !std::filesystem::exists(sourceLocation(message.file), unknown) && !unknown;
    return isMissing ? PyExc_FileNotFoundError : PyExc_OSError;
}

/// Decoded as file names are, since it may hold some that are not UTF-8.
nb::object textOf(const Message& message) {
    return nb::steal(PyUnicode_DecodeFSDefault(cli::withAdvice(message, asKeyword).c_str()));
}

void setError(PyObject* type, const Error& error) {
    PyErr_SetObject(type, textOf(error.message()).ptr());
}

} // namespace

void translateErrors() {
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try {
            std::rethrow_exception(thrown);
        } catch (const SettingsError& error) {
            setError(PyExc_ValueError, error);
        } catch (const MemoryError& error) {
            setError(PyExc_MemoryError, error);
        } catch (const InputError& error) {
            setError(typeFor(error.message(), false, true), error);
        } catch (const Error& error) {
            setError(typeFor(error.message(), false, false), error);
        }
    });
}

nb::object exceptionOf(const JobStatus& failed) {
    const Message& message = failed.outcome.error;
    const bool ofInput = !failed.job->image && message.file == failed.job->input;
    return nb::handle(typeFor(message, failed.outcome.wrongSettings, ofInput))(textOf(message));
}

} // namespace apr::python
