#pragma once

#include <bit>
#include <filesystem>
#include <memory>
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
    File(const std::string& path, int flags);
    /// A duplicate.
    explicit File(int descriptor);
    File(File&& other) noexcept;
    ~File();

    int descriptor() const { return descriptor_; }
    bool is_regular() const;
    Index size() const;

    /// Fills `out` from `offset` on; a file that ends first is an Error.
    void read(Index offset, std::span<std::byte> out) const;
    /// `count` bytes from `offset` on, or as many as there are.
    std::string peek(Index offset, Index count) const;
    /// The number without a sign that `count` bytes from `offset` on stand for.
    Index integer_at(Index offset, Index count, std::endian byte_order) const;
    void copy_to(Sink sink) const;

    void write(std::span<const std::byte> bytes) const;
    void write(std::string_view text) const { write(std::as_bytes(std::span(text))); }

private:
    int descriptor_;
};

/// A new, empty file that is removed with this object, or by a signal that ends the program.
class TemporaryFile {
public:
    explicit TemporaryFile(const std::filesystem::path& directory,
                           const std::string& prefix = ".latent-tools-");
    TemporaryFile(const TemporaryFile&) = delete;
    ~TemporaryFile();

    const std::string& path() const { return path_; }

private:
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
