// JPEG by libjpeg, whose warnings tell an odd file from one that has lost pixels.

#include <array>
#include <bitset>
#include <cstdio>

#include "formats/read/image/decoders.hpp"

// In this order, and after <cstdio>.
#include <jpeglib.h>
//
#include <jerror.h>

namespace latent::formats {
namespace {

struct JpegReader {
    explicit JpegReader(std::string_view file) : bytes(file) {
        jpeg.err = jpeg_std_error(&errors);
        jpeg.client_data = this;
        errors.error_exit = [](j_common_ptr self) {
            std::array<char, JMSG_LENGTH_MAX> cause{};
            self->err->format_message(self, cause.data());
            static_cast<JpegReader*>(self->client_data)->guard.fail(cause.data());
        };
        errors.emit_message = [](j_common_ptr self, int level) {
            if (level < 0 && !static_cast<JpegReader*>(self->client_data)->warning_is_harmless())
                self->err->error_exit(self);
        };
    }
    JpegReader(const JpegReader&) = delete;
    ~JpegReader() { jpeg_destroy_decompress(&jpeg); }

    /// Whether all pixels are still as their writer meant them.
    bool warning_is_harmless() const {
        switch (errors.msg_code) {
            case JWRN_ADOBE_XFORM:
            case JWRN_JFIF_MAJOR:
            case JWRN_NOT_SEQUENTIAL:
                return true;
            case JWRN_EXTRANEOUS_DATA:
                return jpeg.input_scan_number == 0 || skipped_padding(errors.msg_parm.i[0]);
            default:
                return false;
        }
    }

    /// Bytes that are left after a scan are padding, or else its own end, if damage desynchronised
    /// the decoder. Compressed data take many different values, and padding few.
    bool skipped_padding(std::size_t count) const {
        constexpr std::size_t most_values = 16;
        const auto read = bytes.substr(0, bytes.size() - jpeg.src->bytes_in_buffer);
        std::bitset<256> seen;
        for (const char byte : read.substr(read.size() - std::min(count, read.size())))
            seen.set(static_cast<unsigned char>(byte));
        return seen.count() <= most_values;
    }

    std::string exif() const {
        for (const auto* marker = jpeg.marker_list; marker; marker = marker->next) {
            std::string data(reinterpret_cast<const char*>(marker->data), marker->data_length);
            if (data.starts_with("Exif")) return data;
        }
        return {};
    }

    std::string_view bytes;
    DecoderGuard guard{"JPEG"};
    jpeg_error_mgr errors{};
    jpeg_decompress_struct jpeg{};
};

/// JPEG stores the four inks inverted, so that 255 is none.
void cmyk_to_rgba(std::span<std::uint8_t> pixels) {
    for (std::size_t at = 0; at < pixels.size(); at += 4) {
        for (std::size_t c = 0; c < 3; ++c)
            pixels[at + c] =
                static_cast<std::uint8_t>((pixels[at + c] * pixels[at + 3] + 127) / 255);
        pixels[at + 3] = 255;
    }
}

}  // namespace

Image decode_jpeg(std::string_view bytes, bool with_pixels) {
    JpegReader reader(bytes);
    jpeg_decompress_struct& jpeg = reader.jpeg;
    reader.guard.run([&] {
        jpeg_create_decompress(&jpeg);
        jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
        jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
        jpeg_read_header(&jpeg, TRUE);
    });
    Image image{jpeg.image_height, jpeg.image_width, jpeg.num_components > 1};
    image.exif = reader.exif();
    if (!with_pixels) return image;

    image.pixels = allocate_pixels(image);
    const auto pixels = image.pixels.matrix<std::uint8_t>();
    const bool cmyk = jpeg.out_color_space == JCS_CMYK;
    if (!cmyk) jpeg.out_color_space = JCS_EXT_RGBA;
    reader.guard.run([&] {
        jpeg_start_decompress(&jpeg);
        while (jpeg.output_scanline < jpeg.output_height) {
            JSAMPROW row = pixels.row(jpeg.output_scanline).data();
            jpeg_read_scanlines(&jpeg, &row, 1);
        }
        jpeg_finish_decompress(&jpeg);
    });
    if (cmyk) cmyk_to_rgba(image.pixels.as<std::uint8_t>());
    return image;
}

}  // namespace latent::formats
