// PNG by libpng's classic interface, which gives the values as stored, whatever the gamma.

#include <png.h>

#include <cstring>

#include "formats/read/image/decoders.hpp"

namespace latent::formats {
namespace {

struct PngReader {
    explicit PngReader(std::string_view bytes) : rest(bytes) {
        png = png_create_read_struct(
            PNG_LIBPNG_VER_STRING, &guard,
            [](png_structp self, const char* cause) {
                static_cast<DecoderGuard*>(png_get_error_ptr(self))->fail(cause);
            },
            [](png_structp /*self*/, const char* /*warning*/) {});
        if (!png) throw std::bad_alloc();
        info = png_create_info_struct(png);
        png_set_read_fn(png, &rest, [](png_structp self, png_bytep out, std::size_t count) {
            auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(self));
            if (count > unread.size()) png_error(self, "it is truncated");
            std::memcpy(out, unread.data(), count);
            unread.remove_prefix(count);
        });
    }
    PngReader(const PngReader&) = delete;
    ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

    std::string_view rest;
    DecoderGuard guard{"PNG"};
    png_structp png = nullptr;
    png_infop info = nullptr;
};

/// The chunk eXIf may follow the pixels, where libpng finds it only by decoding them. A chunk is a
/// length, a type, its data and a checksum, and each but the data takes 4 bytes.
std::string_view exif_chunk(std::string_view bytes) {
    for (std::size_t at = 8; at + 12 <= bytes.size() && bytes.substr(at + 4, 4) != "IEND";) {
        const std::size_t length = png_get_uint_32(reinterpret_cast<png_const_bytep>(&bytes[at]));
        if (bytes.substr(at + 4, 4) == "eXIf") return bytes.substr(at + 8, length);
        at += 12 + length;
    }
    return {};
}

}  // namespace

Image decode_png(std::string_view bytes, bool with_pixels) {
    PngReader reader(bytes);
    png_structp png = reader.png;
    png_infop info = reader.info;
    reader.guard.run([&] {
        // Of the optional chunks, only that for transparency is read.
        png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
        png_read_info(png, info);
    });
    Image image{png_get_image_height(png, info), png_get_image_width(png, info),
                (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0,
                png_get_bit_depth(png, info) == 16};
    image.exif = exif_chunk(bytes);
    if (!with_pixels) return image;

    image.pixels = allocate_pixels(image);
    const auto pixels = image.pixels.matrix<std::uint8_t>();
    reader.guard.run([&] {
        png_set_expand(png);
        png_set_strip_16(png);
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
        const int passes = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        for (Index i = 0; i < passes * image.height; ++i)
            png_read_row(png, pixels.row(i % image.height).data(), nullptr);
    });
    return image;
}

}  // namespace latent::formats
