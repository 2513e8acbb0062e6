#pragma once

#include <string>

#include "math/array.hpp"

/// One PNG or JPEG file, turned upright as its EXIF data say.
namespace latent::formats {

struct Image {
    Index height = 0;
    Index width = 0;
    bool colour = false;
    bool is_16_bit = false;  ///< 16 bits to a value, of which `pixels` has the upper 8
    Array pixels{};          ///< bytes [height × width × 4]: red, green, blue and opacity
};

Image read_image(const std::string& path, bool with_pixels);

/// Composites the image over white and stretches it to `shape`: height, width, and 1 or 3 channels.
/// A new pixel is the mean over the area that it covers.
void render_image(const Image& image, const Shape& shape, std::span<std::uint8_t> out);

}  // namespace latent::formats
