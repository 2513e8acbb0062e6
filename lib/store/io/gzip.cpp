#include "store/io/gzip.hpp"

#include <zlib.h>

#include "base/error.hpp"

namespace latent::store {
namespace {

/// Inflates the member at the start of `rest`, and advances `rest` past it.
void inflate_member(z_stream& stream, std::string_view& rest, Callback<std::string_view()> next,
                    std::span<char> buffer, Sink sink) {
    inflateReset(&stream);
    for (int status = Z_OK; status != Z_STREAM_END;) {
        if (rest.empty()) rest = next();
        stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest.data()));
        stream.avail_in = static_cast<uInt>(rest.size());
        stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
        stream.avail_out = static_cast<uInt>(buffer.size());
        status = inflate(&stream, Z_NO_FLUSH);
        if (status == Z_MEM_ERROR) throw std::bad_alloc();
        if (status == Z_BUF_ERROR) throw Error("the gzip data is truncated");
        if (status != Z_OK && status != Z_STREAM_END) throw Error("the gzip data is damaged");
        rest.remove_prefix(rest.size() - stream.avail_in);
        sink({buffer.data(), buffer.size() - stream.avail_out});
    }
    if (rest.empty()) rest = next();
}

}  // namespace

void gunzip(std::string_view first, Callback<std::string_view()> next, Sink sink) {
    constexpr int gzip_only = 16;
    z_stream stream{};
    if (inflateInit2(&stream, MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_streamp)> owner(&stream, inflateEnd);
    std::string buffer(1 << 18, '\0');

    std::string_view rest = first;
    while (rest.starts_with(gzip_signature[0])) inflate_member(stream, rest, next, buffer, sink);
    for (; !rest.empty(); rest = next()) {
        if (rest.find_first_not_of('\0') != std::string_view::npos)
            throw Error(
                "more follows the end of the gzip data, so the file is damaged or was appended to; "
                "compress the whole of it again");
    }
}

}  // namespace latent::store
