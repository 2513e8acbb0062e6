#pragma once

#include "formats/read/image/decoders.hpp"

/// One PNG or JPEG file, turned upright as its EXIF data say.
namespace latent::formats {

Image read_image(const std::string& path, bool with_pixels);

}  // namespace latent::formats
