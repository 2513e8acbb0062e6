#pragma once

#include <string_view>

namespace latent {

/// The only way in which the library speaks. This base class is silent.
class Progress {
public:
    virtual ~Progress() = default;

    /// What was read, what was chosen automatically, how the work ended.
    virtual void note(std::string_view /*line*/) {}
    /// Something that makes the result less than the user expects.
    virtual void warn(std::string_view /*line*/) {}
    /// A line for those who asked for more.
    virtual void detail(std::string_view /*line*/) {}
    /// Long work has reached `fraction` of its way; `status` says what it is doing.
    virtual void advance(double /*fraction*/, std::string_view /*status*/) {}
};

}  // namespace latent
