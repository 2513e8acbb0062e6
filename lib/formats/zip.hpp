#pragma once

#include <zip.h>

#include "base/text.hpp"
#include "store/io/input.hpp"

namespace latent::formats {

bool is_zip(const store::File& file);

class ZipArchive {
public:
    explicit ZipArchive(const store::Input& input);

    /// Their paths, other than those of folders.
    Strings members() const;

    /// Unpacks a member, a chunk at a time, until `visit` returns false.
    void read(const std::string& member, Callback<bool(std::string_view)> visit) const;

    /// Of archives that are joined end to end, libzip would read only one.
    void refuse_trailing_data() const;

private:
    std::shared_ptr<const store::File> file_;
    std::unique_ptr<zip_t, void (*)(zip_t*)> archive_;
};

/// By name, where the members of an archive lie in a file.
using ZipMembers = std::vector<std::pair<std::string, IndexRange>>;

/// Fills the empty file `to` with an uncompressed archive of those parts of the file `from`.
void write_zip(const std::string& from, const ZipMembers& members, const std::string& to);

}  // namespace latent::formats
