#pragma once

#include <memory>
#include <string>

#include "store/io/file.hpp"

namespace latent::store {

/// An input as the user names it: FILE or FILE:ARRAY, where a FILE of "-" is standard input.
struct Location {
    /// A file whose own name has a colon in it wins over FILE:ARRAY.
    explicit Location(const std::string& name);

    bool is_standard_input() const { return file == "-"; }
    /// For messages.
    std::string describe() const;

    std::string file;
    std::string array;
};

/// The bytes of an input as a regular file, never empty. Pipes and gzip data are first copied to a
/// temporary file, whose contents last as long as it is open.
class Input {
public:
    explicit Input(Location location);

    const Location& location() const { return location_; }
    /// A path to the same bytes as file(), valid while this object lives.
    const std::string& path() const { return path_; }
    const std::shared_ptr<const File>& file() const { return file_; }

private:
    Location location_;
    std::unique_ptr<TemporaryFile> copy_;
    std::shared_ptr<const File> file_;
    std::string path_;
    std::shared_ptr<const void> watch_;
};

/// An Error if a file was changed while an Input had it open. This covers what is mapped, or read
/// by a library; File::read() detects a change by itself.
void require_unchanged_inputs();

/// Whether it is a pipe, a socket or a file, and not a terminal or the like.
bool standard_input_is_redirected();

/// Whether it is one of those, and not empty. Calls `on_wait` before blocking for long.
bool standard_input_has_data(Callback<void()> on_wait);

}  // namespace latent::store
