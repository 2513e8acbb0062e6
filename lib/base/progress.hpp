#pragma once

#include <string_view>

namespace latent {

/// The library's only channel for messages and progress. This base class discards them.
class Progress {
public:
    virtual ~Progress() = default;

    /// What was read, what was chosen automatically, how the work ended.
    virtual void note(std::string_view /*line*/) {}
    /// Something that makes the result less than the user expects.
    virtual void warn(std::string_view /*line*/) {}
    /// A line for --verbose.
    virtual void detail(std::string_view /*line*/) {}
    /// `fraction` of the work is done; `status` names the current step.
    virtual void advance(double /*fraction*/, std::string_view /*status*/) {}
};

}  // namespace latent
