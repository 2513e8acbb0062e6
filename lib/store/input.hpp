#pragma once

#include <memory>
#include <string>

#include "store/file.hpp"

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
/// temporary file, whose name lasts as long as this object and whose contents as long as it is
/// open.
class Input {
public:
    explicit Input(Location location);

    const Location& location() const { return location_; }
    const std::string& path() const { return copy_ ? copy_->path() : location_.file; }
    const std::shared_ptr<const File>& file() const { return file_; }

private:
    Location location_;
    std::unique_ptr<TemporaryFile> copy_;
    std::shared_ptr<const File> file_;
};

/// Whether it is a pipe or a file, and not a terminal or the like.
bool standard_input_is_fed();

}  // namespace latent::store
