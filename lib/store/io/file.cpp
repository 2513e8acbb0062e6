#include "store/io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <utility>

#include "base/error.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace latent::store {
namespace {

struct stat status_of(int descriptor) {
    struct stat status {};
    checked(fstat(descriptor, &status));
    return status;
}

std::string random_suffix() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

File create_temporary(const std::filesystem::path& hidden_name, unsigned mode) {
    try {
        return {hidden_name.parent_path(), O_RDWR | O_TMPFILE, mode};
    } catch (const Error&) {
        return {hidden_name, O_RDWR | O_CREAT | O_EXCL, mode};
    }
}

}  // namespace

Index checked(Index result) {
    if (result >= 0) return result;
    throw Error("{}", errno == EPIPE ? "the pipe was closed by its reader" : std::strerror(errno));
}

File::File(const std::string& path, int flags, unsigned mode)
    : descriptor_(static_cast<int>(checked(open(path.c_str(), flags | O_CLOEXEC, mode)))) {}

File::File(int descriptor) : descriptor_(static_cast<int>(checked(dup(descriptor)))) {}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), initial_stamp_(other.initial_stamp_) {}

File::~File() {
    if (descriptor_ >= 0) close(descriptor_);
}

bool File::is_regular() const {
    return S_ISREG(status_of(descriptor_).st_mode);
}

Index File::size() const {
    return status_of(descriptor_).st_size;
}

std::string File::path() const {
    return fmt::format("/proc/self/fd/{}", descriptor_);
}

std::optional<File::Stamp> File::stamp() const {
    const struct stat status = status_of(descriptor_);
    if (!S_ISREG(status.st_mode)) return {};
    return Stamp{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

void File::require_unchanged() const {
    if (stamp() == initial_stamp_ || (fcntl(descriptor_, F_GETFL) & O_ACCMODE) != O_RDONLY) return;
    std::error_code ignored;
    throw Error("{} was changed while it was being read; run again once nothing writes to it",
                std::filesystem::read_symlink(path(), ignored).filename().string());
}

void File::read(Index offset, std::span<std::byte> out) const {
    while (!out.empty()) {
        const Index count = checked(pread(descriptor_, out.data(), out.size(), offset));
        require_unchanged();
        if (count == 0) throw Error("the file is truncated");
        out = out.subspan(count);
        offset += count;
    }
}

std::string File::peek(Index offset, Index count) const {
    std::string bytes(std::clamp<Index>(size() - offset, 0, count), '\0');
    read(offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

Index File::integer_at(Index offset, Index count, std::endian byte_order) const {
    std::string digits(count, '\0');
    read(offset, std::as_writable_bytes(std::span(digits)));
    if (byte_order == std::endian::little) std::ranges::reverse(digits);
    Index value = 0;
    for (const char digit : digits) value = 256 * value + static_cast<unsigned char>(digit);
    return value;
}

void File::copy_to(Sink sink) const {
    constexpr Index chunk = 1 << 20;
    for (Index offset = 0; offset < size(); offset += chunk) sink(peek(offset, chunk));
}

void File::write(std::span<const std::byte> bytes) const {
    while (!bytes.empty())
        bytes = bytes.subspan(checked(::write(descriptor_, bytes.data(), bytes.size())));
}

TemporaryFile::TemporaryFile(const std::filesystem::path& directory, const std::string& prefix,
                             unsigned mode)
    : hidden_name_(directory / (prefix + random_suffix())),
      file_(create_temporary(hidden_name_, mode)),
      path_(access(hidden_name_.c_str(), F_OK) == 0 ? hidden_name_ : file_.path()) {
    remove_on_signal(hidden_name_);
}

TemporaryFile::~TemporaryFile() {
    unlink(hidden_name_.c_str());
    release_from_signal(hidden_name_);
}

void TemporaryFile::move_to(const std::filesystem::path& target) const {
    if (path_ != hidden_name_) {
        const auto link_as = [&](const std::string& name) {
            return linkat(AT_FDCWD, path_.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
        };
        if (link_as(target) == 0) return;
        checked(link_as(hidden_name_));  // only rename() can replace a file
    }
    checked(std::rename(hidden_name_.c_str(), target.c_str()));
}

std::unique_ptr<TemporaryFile> named_scratch_file() {
    std::unique_ptr<TemporaryFile> file;
    within_scratch([&] { file = std::make_unique<TemporaryFile>(temporary_directory()); });
    return file;
}

std::shared_ptr<const File> scratch_file() {
    return std::make_shared<File>(named_scratch_file()->path(), O_RDWR);
}

void within_scratch(Callback<void()> work) {
    within(fmt::format("cannot keep a copy in {} (see TMPDIR)", temporary_directory().string()),
           work);
}

std::filesystem::path temporary_directory() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen && *chosen != '\0' ? chosen : "/tmp";
}

std::string extension_of(const std::filesystem::path& path) {
    return lowercase(path.extension().string());
}

}  // namespace latent::store
