#include "formats/read/image/image.hpp"

#include <fcntl.h>

#include "store/io/file.hpp"

namespace latent::formats {
namespace {

/// The tag Orientation, from 1 to 8, of EXIF data. It is 1, for upright, if they give no other.
Index orientation_in(std::string_view exif) {
    if (exif.starts_with("Exif")) exif.remove_prefix(std::min<std::size_t>(6, exif.size()));
    const bool little = exif.starts_with("II");
    const auto number = [&](Index at, Index bytes) {
        Index value = 0;
        for (Index i = 0; i < bytes && at + bytes <= std::ssize(exif); ++i)
            value =
                256 * value + static_cast<unsigned char>(exif[at + (little ? bytes - 1 - i : i)]);
        return value;
    };
    // As in TIFF, the first directory has a count, then entries of tag, type, count and value.
    constexpr Index orientation_tag = 0x112;
    constexpr Index long_type = 4;
    const Index directory = number(4, 4);
    for (Index i = 0; i < number(directory, 2); ++i) {
        const Index entry = directory + 2 + 12 * i;
        if (number(entry, 2) != orientation_tag) continue;
        const Index value = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
        return value >= 1 && value <= 8 ? value : 1;
    }
    return 1;
}

Image upright(const Image& from) {
    const Index orientation = orientation_in(from.exif);
    const bool sideways = orientation >= 5;
    Image image = from;
    if (sideways) std::swap(image.height, image.width);
    if (orientation == 1 || from.pixels.size() == 0) return image;

    const bool from_bottom =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    image.pixels = allocate_pixels(image);
    const auto source = from.pixels.as<std::uint8_t>();
    auto next = image.pixels.as<std::uint8_t>().begin();
    for (Index y = 0; y < image.height; ++y) {
        for (Index x = 0; x < image.width; ++x) {
            Index row = sideways ? x : y;
            Index column = sideways ? y : x;
            if (from_bottom) row = from.height - 1 - row;
            if (from_right) column = from.width - 1 - column;
            next = std::copy_n(&source[4 * (row * from.width + column)], 4, next);
        }
    }
    return image;
}

}  // namespace

Image read_image(const std::string& path, bool with_pixels) {
    const store::File file(path, O_RDONLY);
    const std::string bytes = file.peek(0, file.size());
    if (bytes.starts_with("\x89PNG")) return upright(decode_png(bytes, with_pixels));
    if (bytes.starts_with("\xff\xd8\xff")) return upright(decode_jpeg(bytes, with_pixels));
    throw Error("it is neither PNG nor JPEG; convert it, or move it away");
}

}  // namespace latent::formats
