#include "formats/text/text.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "base/budget.hpp"
#include "base/error.hpp"
#include "formats/text/encoding.hpp"

namespace latent::formats {
namespace {

constexpr Index piece_size = 1 << 20;

void decode(const store::File& file, std::string_view encoding,
            Callback<void(std::string_view)> keep) {
    Recoder recoder(encoding, "UTF-8");
    for (Index offset = 0, size = file.size(); offset < size;) {
        const std::string bytes = file.peek(offset, piece_size);
        std::string_view rest = bytes;
        const Index lines = recoder.lines();
        const std::string text = recoder.take(rest, offset + piece_size >= size);
        if (const auto zero = text.find('\0'); zero != std::string::npos) {
            throw Error(
                "line {} holds a zero byte, so this is not {} text, nor any other format that can "
                "be read",
                lines + std::ranges::count(text.substr(0, zero), '\n') + 1, encoding);
        }
        if (rest.size() == bytes.size()) throw Error("the file is truncated");
        keep(text);
        offset += std::ssize(bytes) - std::ssize(rest);
    }
}

}  // namespace

Text::Text(const store::File& file, std::string_view encoding)
    : claim_(reserve_memory(file.size() < piece_size ? 0 : file.size())) {
    if (claim_) {
        const auto text = std::make_shared<std::string>();
        text->reserve(file.size());
        decode(file, encoding, [&](std::string_view piece) { *text += piece; });
        view_ = *text;
        owner_ = text;
    } else {
        std::shared_ptr<const store::File> copy;
        store::filling_scratch([&] { copy = store::scratch_file(); });
        decode(file, encoding, [&](std::string_view piece) {
            store::filling_scratch([&] { copy->write(piece); });
        });
        const auto size = static_cast<std::size_t>(copy->size());
        void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, copy->descriptor(), 0);
        if (mapped == MAP_FAILED) store::checked(-1);
        view_ = {static_cast<const char*>(mapped), size};
        owner_ = {mapped, [size](void* start) { munmap(start, size); }};
    }
    if (constexpr std::string_view mark = "\ufeff"; view_.starts_with(mark))
        view_.remove_prefix(mark.size());
}

void Text::leave_behind(std::string_view rest) const {
    if (!claim_) madvise(owner_.get(), view_.size() - rest.size(), MADV_DONTNEED);
}

}  // namespace latent::formats
