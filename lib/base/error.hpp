#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace latent {

/// Bad input or failed I/O: exit status 1. The message says what went wrong, where,
/// and what to do, in one line.
class Error : public std::runtime_error {
public:
    template <class... Args>
    explicit Error(fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// A computation that failed on valid input: a singular covariance, a loss that is not finite. A
/// search may catch it and try another start.
class NumericalError : public Error {
public:
    using Error::Error;
};

/// A command line that cannot be carried out: exit status 2.
class UsageError : public std::runtime_error {
public:
    template <class... Args>
    explicit UsageError(fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// Runs `work`, and prefixes `place` to the message of any Error that it throws.
template <class Work>
auto within(std::string_view place, const Work& work) {
    try {
        return work();
    } catch (const NumericalError& error) {
        throw NumericalError("{}: {}", place, error.what());
    } catch (const Error& error) {
        throw Error("{}: {}", place, error.what());
    }
}

}  // namespace latent
