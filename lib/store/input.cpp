#include "store/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <vector>

#include "base/error.hpp"

namespace latent::store {
namespace {

bool names_a_file(const std::string& name) {
    return name == "-" || access(name.c_str(), F_OK) == 0;
}

/// Copies all that `source` gives. zlib passes on whatever is not gzip unchanged.
std::unique_ptr<TemporaryFile> spool(const File& source) {
    auto copy = named_scratch_file();
    const File target(copy->path(), O_WRONLY);
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(
        gzdopen(static_cast<int>(checked(dup(source.descriptor()))), "rb"), gzclose);
    std::vector<std::byte> buffer(1 << 20);
    gzbuffer(stream.get(), 1 << 17);
    while (true) {
        const int count = gzread(stream.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
        int status = Z_OK;
        gzerror(stream.get(), &status);
        if (status == Z_ERRNO) checked(-1);
        if (status == Z_BUF_ERROR) throw Error("the gzip data is truncated");
        if (status != Z_OK) throw Error("the gzip data is damaged");
        if (count == 0) return copy;
        filling_scratch([&] { target.write(std::span(buffer).first(count)); });
    }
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
    // A name such as /dev/stdin may lead to a file that HDF5 cannot open by it.
    if (standard || piped || location_.file.starts_with("/dev/") ||
        source.peek(0, 2) == "\x1f\x8b") {
        copy_ = spool(source);
    }
    file_ = std::make_shared<File>(copy_ ? File(copy_->path(), O_RDONLY) : std::move(source));
    if (file_->size() == 0) {
        throw Error("{}", piped ? "the input is empty; an earlier stage may have failed"
                                : "the file is empty");
    }
}

bool standard_input_is_fed() {
    struct stat status {};
    return fstat(STDIN_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode));
}

}  // namespace latent::store
