#include "formats/text/text.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <tuple>

#include "base/error.hpp"
#include "base/memory_budget.hpp"
#include "base/signals.hpp"
#include "formats/text/encoding.hpp"

namespace latent::formats {
namespace {

constexpr Index piece_size = 1 << 16;
constexpr Index always_in_memory = 1 << 20;

/// Gives the number of line ends.
Index decode(const store::File& file, std::string_view encoding,
             Callback<void(std::string_view)> keep) {
    Transcoder transcoder(encoding, "UTF-8");
    Index returns = 0;
    for (Index offset = 0, size = file.size(); offset < size;) {
        const std::string bytes = file.peek(offset, piece_size);
        std::string_view rest = bytes;
        const Index lines = transcoder.lines();
        const std::string text = transcoder.convert(rest, offset + piece_size >= size);
        if (const auto zero = text.find('\0'); zero != std::string::npos) {
            throw Error("line {} holds a zero byte, so this is neither text nor a known format; {}",
                        lines + std::ranges::count(text.substr(0, zero), '\n') + 1,
                        encoding_advice);
        }
        if (rest.size() == bytes.size()) throw Error("the file is truncated");
        if (transcoder.lines() == 0) returns += std::ranges::count(text, '\r');
        keep(text);
        offset += std::ssize(bytes) - std::ssize(rest);
    }
    return std::max(transcoder.lines(), returns);
}

extern "C" void report_lost_text(int /*signal*/) {
    for (const std::string_view words :
         {std::string_view(program_invocation_short_name),
          std::string_view(": a text file was truncated or became unreadable while in use\n")})
        std::ignore = write(STDERR_FILENO, words.data(), words.size());
    exit_now(1);
}

/// Null if its file system cannot do that.
std::shared_ptr<void> mapped_text(const store::File& file, std::size_t size) {
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
    if (start == MAP_FAILED) return nullptr;
    std::signal(SIGBUS, report_lost_text);
    return {start, [size](void* mapped) { munmap(mapped, size); }};
}

/// Blank lines at the very end do not count.
std::string_view without_last_lines(std::string_view text, Index count) {
    text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    for (; count > 0 && !text.empty(); --count) {
        text = text.substr(0, text.find_last_of("\r\n") + 1);
        if (text.ends_with('\n')) text.remove_suffix(1);
        if (text.ends_with('\r')) text.remove_suffix(1);
    }
    return text;
}

}  // namespace

Text::Text(const store::File& file, std::string_view encoding, const Strings& skip) {
    Index size = file.size();
    const bool small = size < always_in_memory;
    if (!small && encoding == "UTF-8") owner_ = mapped_text(file, size);
    if (!owner_) reservation_ = reserve_memory(small ? 0 : size);

    if (owner_) {
        line_ends_ = decode(file, encoding, [](std::string_view /*unchanged*/) {});
    } else if (reservation_) {
        const auto text = std::make_shared<std::string>();
        text->reserve(size);
        line_ends_ = decode(file, encoding, [&](std::string_view piece) { *text += piece; });
        size = std::ssize(*text);
        owner_ = {text, text->data()};
    } else {
        const auto copy = store::scratch_file();
        line_ends_ = decode(file, encoding, [&](std::string_view piece) {
            store::within_scratch([&] { copy->write(piece); });
        });
        size = copy->size();
        owner_ = mapped_text(*copy, size);
        if (!owner_) store::checked(-1);
    }
    set_view(size, skip);
}

Text Text::of_sheet(const store::File& file, Index rows, const Strings& skip) {
    Text text;
    text.line_ends_ = rows;
    text.owner_ = mapped_text(file, file.size());
    if (!text.owner_) store::checked(-1);
    text.set_view(file.size(), skip);
    return text;
}

void Text::set_view(Index size, const Strings& skip) {
    view_ = whole_ = {static_cast<const char*>(owner_.get()), static_cast<std::size_t>(size)};
    if (constexpr std::string_view mark = "\ufeff"; view_.starts_with(mark))
        view_.remove_prefix(mark.size());

    std::ranges::transform(skip, std::back_inserter(skipped_), LineRange::parse);
    for (const LineRange& range : skipped_) {
        if (range.first < 0) view_ = without_last_lines(view_, -range.first);
    }
}

std::string Text::skip_option(const std::vector<Index>& lines) const {
    const std::string_view body = without_last_lines(whole_, 0);
    const Index last = 1 + std::max(std::ranges::count(body, '\n'), std::ranges::count(body, '\r'));
    std::vector<bool> skipped(last + 2);
    for (const Index line : lines) skipped[std::min(line, last)] = true;
    for (const LineRange& range : skipped_) {
        const Index origin = range.first < 0 ? last + 1 : 0;
        for (Index line = std::max<Index>(origin + range.first, 1);
             line <= std::min(origin + range.last, last); ++line)
            skipped[line] = true;
    }
    // Counts from either end suit other files of the same kind too.
    Strings ranges;
    for (Index first = 1, end = 1; first <= last; first = ++end) {
        while (skipped[end]) ++end;
        if (end == first) continue;
        ranges.push_back(first == 1   ? fmt::to_string(end - 1)
                         : end > last ? fmt::to_string(first - end)
                                      : fmt::format("{}..{}", first, end - 1));
    }
    return "latent-import --skip " + join(ranges, ",");
}

void Text::release_before(std::string_view rest) const {
    if (!reservation_) madvise(owner_.get(), view_.size() - rest.size(), MADV_DONTNEED);
}

}  // namespace latent::formats
