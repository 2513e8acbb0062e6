#pragma once

#include <optional>
#include <string>

#include "base/callback.hpp"
#include "base/choice.hpp"
#include "store/io/file.hpp"

namespace latent::store {

enum class Content { text, binary };

/// The format that the extension of an output names. Without an extension it is the first.
template <Choice Format>
std::optional<Format> format_by_extension(const std::string& path) {
    const std::string extension = extension_of(path);
    return extension.empty() ? Format{} : parse_choice<Format>(extension.substr(1));
}

/// A tool's output, which is written atomically. Of several ranks, only the root writes.
class Output {
public:
    /// An empty `name`, or "-", is standard output. Refuses at once binary output to a terminal, a
    /// place that cannot be written, and one of the `inputs`.
    Output(const std::string& name, Content content, const Strings& inputs);

    /// Lets `produce` fill a temporary file, given by its path. Only if it returns, and no input
    /// has changed, does that file replace the target or get copied to the stream.
    void write(Callback<void(const std::string& path)> produce) const;
    /// The same for a file that is written from its start to its end.
    void write_bytes(Callback<void(Sink put)> produce) const;
    void write_text(std::string_view text) const {
        write_bytes([&](Sink put) { put(text); });
    }

    /// Runs `work`, which writes to that temporary file, and names the output in any Error.
    void writing(Callback<void()> work) const;

    /// As the user gave it, or "standard output".
    const std::string& name() const { return name_; }
    /// The regular file that it replaces; none for a stream.
    const std::optional<std::filesystem::path>& target() const { return target_; }

    /// Removes this target's temporary files, which killed runs leave where O_TMPFILE is lacking.
    void remove_stale_temporaries() const;

private:
    std::string temporary_prefix() const;
    void replace_target(const TemporaryFile& temporary) const;
    void copy_to_stream(const File& from) const;

    std::string name_;
    std::optional<File> stream_;
    std::optional<std::filesystem::path> target_;
    std::filesystem::path directory_;
};

}  // namespace latent::store
