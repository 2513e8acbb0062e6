#pragma once

#include <array>
#include <bit>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/callback.hpp"
#include "base/index.hpp"

namespace latent::store {

/// Takes the bytes of a file, a piece at a time.
using Sink = Callback<void(std::string_view bytes)>;

/// An open file descriptor. Errors carry the system's reason, and the caller adds the file's name.
class File {
public:
    File(const std::string& path, int flags, unsigned mode = 0600);
    /// A duplicate.
    explicit File(int descriptor);
    File(File&& other) noexcept;
    ~File();

    int descriptor() const { return descriptor_; }
    bool is_regular() const;
    Index size() const;
    /// A path that leads to this very file while it is open, whatever becomes of its name.
    std::string path() const;

    /// An Error if a regular file has been written to since it was opened for reading only.
    void require_unchanged() const;

    /// Fills `out` from `offset` on; a file that ends first, or has changed, is an Error.
    void read(Index offset, std::span<std::byte> out) const;
    /// `count` bytes from `offset` on, or as many as there are.
    std::string peek(Index offset, Index count) const;
    /// The number without a sign that `count` bytes from `offset` on stand for.
    Index integer_at(Index offset, Index count, std::endian byte_order) const;
    void copy_to(Sink sink) const;

    void write(std::span<const std::byte> bytes) const;
    void write(std::string_view text) const { write(std::as_bytes(std::span(text))); }

private:
    /// The size, and the seconds and nanoseconds of the last modification.
    using Revision = std::array<Index, 3>;
    std::optional<Revision> revision() const;

    int descriptor_;
    std::optional<Revision> opened_ = revision();
};

/// A new, empty file without a name, so that nothing is left however the program ends. On a file
/// system without O_TMPFILE it has a hidden name, which goes with this object or on a signal.
class TemporaryFile {
public:
    /// The umask or the directory's default ACL applies to `mode`.
    explicit TemporaryFile(const std::filesystem::path& directory,
                           const std::string& prefix = ".latent-tools-", unsigned mode = 0600);
    TemporaryFile(const TemporaryFile&) = delete;
    ~TemporaryFile();

    /// Open for writing and reading.
    const File& file() const { return file_; }
    /// For opening it again in this process.
    const std::string& path() const { return path_; }

    /// Gives it that name in its directory, in one step, in place of any file that has it.
    void move_to(const std::filesystem::path& target) const;

private:
    std::string hidden_name_;
    File file_;
    std::string path_;
};

/// One in TMPDIR.
std::unique_ptr<TemporaryFile> named_scratch_file();

/// A new file in TMPDIR that has no name, open for writing and reading.
std::shared_ptr<const File> scratch_file();

/// Runs `work`, which fills a file in TMPDIR, and says so in any Error.
void filling_scratch(Callback<void()> work);

/// TMPDIR, or else /tmp.
std::filesystem::path temporary_directory();

/// In lower case, with its dot; empty if there is none.
std::string extension_of(const std::filesystem::path& path);

/// Throws an Error with the reason for a system call's failure, if `result` is negative.
Index checked(Index result);

}  // namespace latent::store
