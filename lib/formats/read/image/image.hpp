#pragma once

#include "formats/read/image/decoders.hpp"

/// One PNG or JPEG file, turned upright as its EXIF data say.
namespace latent::formats {

Image read_image(const std::string& path, bool with_pixels);

/// Composites the image over white and stretches it to `shape`: height, width, and 1 or 3 channels.
/// A new pixel is the mean over the area that it covers.
void render_image(const Image& image, const Shape& shape, std::span<std::uint8_t> out);

}  // namespace latent::formats
