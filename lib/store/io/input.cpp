#include "store/io/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "base/error.hpp"
#include "store/io/gzip.hpp"

namespace latent::store {
namespace {

bool names_a_file(const std::string& name) {
    return name == "-" || access(name.c_str(), F_OK) == 0;
}

/// Copies all of `source`, inflated if it is gzip.
std::unique_ptr<TemporaryFile> copy_to_temporary(const File& source) {
    std::string buffer(1 << 18, '\0');
    bool ended = false;
    const auto next = [&] {
        std::size_t size = 0;
        while (!ended && size < buffer.size()) {
            const Index count =
                checked(read(source.descriptor(), &buffer[size], buffer.size() - size));
            ended = count == 0;
            size += count;
        }
        source.require_unchanged();
        return std::string_view(buffer.data(), size);
    };
    auto copy = named_scratch_file();
    const auto append = [&](std::string_view bytes) {
        within_scratch([&] { copy->file().write(bytes); });
    };
    if (auto chunk = next(); chunk.starts_with(gzip_signature)) {
        gunzip(chunk, next, append);
    } else {
        for (; !chunk.empty(); chunk = next()) append(chunk);
    }
    return copy;
}

std::mutex watch_mutex;
std::set<const File*> watched_files;
std::exception_ptr first_change;

/// Makes require_unchanged_inputs() cover `file` for the lifetime of the result.
std::shared_ptr<const void> watch(const std::shared_ptr<const File>& file) {
    const auto release = [file](const File* watched) {
        const std::scoped_lock lock(watch_mutex);
        watched_files.erase(watched);
        try {
            file->require_unchanged();
        } catch (const Error&) {
            if (!first_change) first_change = std::current_exception();
        }
    };
    const std::scoped_lock lock(watch_mutex);
    watched_files.insert(file.get());
    return {file.get(), release};
}

}  // namespace

Location::Location(const std::string& name) : file(name) {
    if (names_a_file(name)) return;
    for (auto colon = name.find(':'); colon != std::string::npos;
         colon = name.find(':', colon + 1)) {
        if (names_a_file(name.substr(0, colon))) {
            file = name.substr(0, colon);
            array = name.substr(colon + 1);
        }
    }
}

std::string Location::describe() const {
    return (is_standard_input() ? "standard input" : file) + (array.empty() ? "" : ":" + array);
}

Input::Input(Location location) : location_(std::move(location)) {
    const bool standard = location_.is_standard_input();
    File source = standard ? File(STDIN_FILENO) : File(location_.file, O_RDONLY);
    const bool piped = !source.is_regular();
    if (standard || piped || source.peek(0, 2) == gzip_signature) copy_ = copy_to_temporary(source);
    file_ = std::make_shared<File>(copy_ ? File(copy_->path(), O_RDONLY) : std::move(source));
    path_ = copy_ ? copy_->path() : file_->path();
    watch_ = watch(file_);
    if (file_->size() == 0) {
        throw Error("{}", piped ? "the input is empty; an earlier stage may have failed"
                                : "the file is empty");
    }
}

void require_unchanged_inputs() {
    const std::scoped_lock lock(watch_mutex);
    if (first_change) std::rethrow_exception(first_change);
    for (const File* file : watched_files) file->require_unchanged();
}

bool standard_input_is_redirected() {
    struct stat status {};
    return fstat(STDIN_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || S_ISREG(status.st_mode));
}

bool standard_input_has_data(Callback<void()> on_wait) {
    if (!standard_input_is_redirected()) return false;
    if (const File input(STDIN_FILENO); input.is_regular())
        return lseek(STDIN_FILENO, 0, SEEK_CUR) < input.size();
    constexpr int quiet_wait_ms = 2000;
    pollfd request{STDIN_FILENO, POLLIN, 0};
    if (checked(poll(&request, 1, quiet_wait_ms)) == 0) {
        on_wait();
        checked(poll(&request, 1, -1));
    }
    int waiting = 0;
    return ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

}  // namespace latent::store
