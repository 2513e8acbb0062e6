#include "store/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/signals.hpp"

namespace latent::store {
namespace {

struct stat status_of(int descriptor) {
    struct stat status {};
    checked(fstat(descriptor, &status));
    return status;
}

}  // namespace

Index checked(Index result) {
    if (result >= 0) return result;
    throw Error("{}", errno == EPIPE ? "the pipe was closed by its reader" : std::strerror(errno));
}

File::File(const std::string& path, int flags)
    : descriptor_(static_cast<int>(checked(open(path.c_str(), flags | O_CLOEXEC)))) {}

File::File(int descriptor) : descriptor_(static_cast<int>(checked(dup(descriptor)))) {}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
    if (descriptor_ >= 0) close(descriptor_);
}

bool File::is_regular() const {
    return S_ISREG(status_of(descriptor_).st_mode);
}

Index File::size() const {
    return status_of(descriptor_).st_size;
}

void File::read(Index offset, std::span<std::byte> out) const {
    while (!out.empty()) {
        const Index count = checked(pread(descriptor_, out.data(), out.size(), offset));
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

void File::write(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        bytes = bytes.subspan(checked(::write(descriptor_, bytes.data(), bytes.size())));
    }
}

TemporaryFile::TemporaryFile(const std::filesystem::path& directory, const std::string& prefix)
    : path_(directory / (prefix + "XXXXXX")) {
    close(static_cast<int>(checked(mkstemp(path_.data()))));
    remove_on_signal(path_);
}

TemporaryFile::~TemporaryFile() {
    unlink(path_.c_str());
    release_from_signal(path_);
}

std::shared_ptr<const File> scratch_file() {
    return std::make_shared<File>(TemporaryFile(temporary_directory()).path(), O_RDWR);
}

void filling_scratch(Callback<void()> work) {
    within(fmt::format("cannot keep a copy in {} (see TMPDIR)", temporary_directory().string()),
           work);
}

std::filesystem::path temporary_directory() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen && *chosen != '\0' ? chosen : "/tmp";
}

}  // namespace latent::store
