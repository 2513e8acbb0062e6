#include "store/io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "parallel/ranks.hpp"
#include "store/io/input.hpp"
#include "store/io/permissions.hpp"

namespace latent::store {
namespace {

namespace fs = std::filesystem;

/// The status of a named file, or of `descriptor` if the name is "-".
std::optional<struct stat> stat_of(const std::string& name, int descriptor) {
    struct stat status {};
    if ((name == "-" ? fstat(descriptor, &status) : stat(name.c_str(), &status)) != 0) return {};
    return status;
}

/// The target of a chain of symbolic links, even if it does not exist yet.
fs::path resolve_links(fs::path path) {
    std::error_code not_a_link;
    for (int hops = 0; hops < 40; ++hops) {  // Linux's own limit
        const fs::path next = fs::read_symlink(path, not_a_link);
        if (not_a_link) break;
        path = path.parent_path() / next;
    }
    return path;
}

/// The descriptor that a name stands for. A file behind it was opened by the shell and may have
/// other contents, so it is appended to and not replaced.
std::optional<int> descriptor_named(const std::string& name) {
    if (name.empty() || name == "-" || name == "/dev/stdout") return STDOUT_FILENO;
    if (name == "/dev/stderr") return STDERR_FILENO;
    const fs::path path(name);
    if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return {};
    return parse_integer(path.filename().string());
}

/// Escapes every control character but tabs and line ends.
std::string for_terminal(std::string_view text) {
    Strings lines = split(replace_all(text, "\r\n", "\n"), '\n');
    for (std::string& line : lines) {
        Strings cells = split(line, '\t');
        std::ranges::transform(cells, cells.begin(), printable);
        line = join(cells, "\t");
    }
    return join(lines, "\n");
}

}  // namespace

Output::Output(const std::string& name, Content content, const Strings& inputs) : name_(name) {
    if (!ranks::is_root()) return;
    const auto descriptor = descriptor_named(name);
    if (descriptor == STDOUT_FILENO) name_ = "standard output";
    const auto existing = stat_of(descriptor ? "-" : name, descriptor.value_or(-1));
    const bool regular = existing && S_ISREG(existing->st_mode);
    for (const auto& input : inputs) {
        const auto read = stat_of(Location(input).file, STDIN_FILENO);
        if (regular && read && read->st_dev == existing->st_dev &&
            read->st_ino == existing->st_ino) {
            throw UsageError("{} is also an input; name another file to write", name_);
        }
    }
    if (!descriptor && (regular || !existing)) target_ = resolve_links(name);
    directory_ = target_ ? fs::absolute(*target_).parent_path() : temporary_directory();

    within("cannot write " + name_, [&] {
        if (descriptor && !existing) throw Error("it is closed");
        if (existing && S_ISDIR(existing->st_mode)) throw Error("it is a directory");
        if (descriptor) {
            stream_.emplace(*descriptor);
        } else if (!target_) {
            stream_.emplace(name, O_WRONLY);  // now, so that a named pipe's reader sees a failure
        } else if (existing) {
            require_replaceable(*target_);
        } else if (access(name.c_str(), F_OK) != 0 && errno != ENOENT) {
            checked(-1);  // such as a name that is too long
        }
    });
    if (stream_ && content == Content::binary && isatty(stream_->descriptor()) != 0) {
        throw UsageError("will not write binary data to a terminal; use -o FILE or a pipe");
    }
    writing([&] { const TemporaryFile probe(directory_, temporary_prefix()); });
}

void Output::writing(Callback<void()> work) const {
    within(target_
               ? "cannot write " + name_
               : fmt::format("cannot prepare {} in {} (see TMPDIR)", name_, directory_.string()),
           work);
}

void Output::write(Callback<void(const std::string&)> produce) const {
    if (!ranks::is_root()) return;
    std::optional<TemporaryFile> temporary;
    // A new file is made as the shell would make it. One that replaces another starts private.
    const unsigned mode = target_ && !stat_of(*target_, -1) ? 0666 : 0600;
    writing([&] { temporary.emplace(directory_, temporary_prefix(), mode); });
    produce(temporary->path());
    require_unchanged_inputs();
    within("cannot write " + name_,
           [&] { target_ ? replace_target(*temporary) : copy_to_stream(temporary->file()); });
}

void Output::write_bytes(Callback<void(Sink)> produce) const {
    write([&](const std::string& path) {
        const File file(path, O_WRONLY);
        produce([&](std::string_view bytes) { writing([&] { file.write(bytes); }); });
    });
}

void Output::remove_stale_temporaries() const {
    if (!target_) return;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(directory_, ignored)) {
        if (entry.path().filename().string().starts_with(temporary_prefix()))
            fs::remove(entry, ignored);
    }
}

std::string Output::temporary_prefix() const {
    return fmt::format(".latent-tools-{:x}-", hash_value(target_.value_or("").filename()));
}

void Output::replace_target(const TemporaryFile& temporary) const {
    checked(fsync(temporary.file().descriptor()));
    copy_permissions(*target_, temporary.file());
    temporary.move_to(*target_);
}

void Output::copy_to_stream(const File& from) const {
    const File& to = stream_.value();
    const Index size_before = to.size();
    const bool terminal = isatty(to.descriptor()) != 0;
    try {
        from.copy_to(
            [&](std::string_view bytes) { to.write(terminal ? for_terminal(bytes) : bytes); });
    } catch (const Error&) {
        if (to.is_regular()) checked(ftruncate(to.descriptor(), size_before));
        throw;
    }
}

}  // namespace latent::store
