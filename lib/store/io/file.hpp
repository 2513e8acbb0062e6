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

/// Receives the bytes of a file, a chunk at a time.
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
    /// A path to this file that is valid while it is open, even if it is renamed or unlinked.
    std::string path() const;

    /// An Error if a regular file has been written to since it was opened for reading only.
    void require_unchanged() const;

    /// Fills `out` from `offset` on; a file that ends first, or has changed, is an Error.
    void read(Index offset, std::span<std::byte> out) const;
    /// `count` bytes from `offset` on, or as many as there are.
    std::string peek(Index offset, Index count) const;
    /// The unsigned integer in `count` bytes from `offset` on.
    Index integer_at(Index offset, Index count, std::endian byte_order) const;
    void copy_to(Sink sink) const;

    void write(std::span<const std::byte> bytes) const;
    void write(std::string_view text) const { write(std::as_bytes(std::span(text))); }

private:
    /// The size, and the seconds and nanoseconds of the last modification.
    using Stamp = std::array<Index, 3>;
    std::optional<Stamp> stamp() const;

    int descriptor_;
    std::optional<Stamp> initial_stamp_ = stamp();
};

/// A new, empty file without a name, so that nothing is left however the program ends. On a file
/// system without O_TMPFILE it has a hidden name, which is removed with this object or on a signal.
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

    /// Atomically gives it that name in its directory, replacing any file there.
    void move_to(const std::filesystem::path& target) const;

private:
    std::string hidden_name_;
    File file_;
    std::string path_;
};

/// A TemporaryFile in TMPDIR.
std::unique_ptr<TemporaryFile> named_scratch_file();

/// A new file in TMPDIR that has no name, open for writing and reading.
std::shared_ptr<const File> scratch_file();

/// Runs `work`, which writes to a file in TMPDIR, and names that folder in any Error.
void within_scratch(Callback<void()> work);

/// TMPDIR, or else /tmp.
std::filesystem::path temporary_directory();

/// In lower case, with its dot; empty if there is none.
std::string extension_of(const std::filesystem::path& path);

/// Throws an Error with the reason for a system call's failure, if `result` is negative.
Index checked(Index result);

}  // namespace latent::store
