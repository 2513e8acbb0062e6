#include "formats/image.hpp"

#include <fcntl.h>
#include <png.h>
#include <turbojpeg.h>

#include <array>
#include <cmath>

#include "store/file.hpp"

namespace latent::formats {
namespace {

Array pixels_for(const Image& image) {
    constexpr Index most_pixels = 250'000'000;
    if (image.height * image.width > most_pixels) {
        throw Error("it is {} x {}, and the limit is {}", image.height, image.width,
                    counted(most_pixels, "pixel"));
    }
    return {Type::uint8, {image.height, image.width, 4}};
}

/// libpng would bend the values by the gamma of that chunk; other readers take them as stored.
std::string without_gamma(std::string png) {
    using namespace std::literals;
    const auto chunk = png.find("\0\0\0\4gAMA"sv);
    if (chunk < png.find("IDAT")) png.erase(chunk, 16);
    return png;
}

Image decode_png(const std::string& file, bool with_pixels) {
    const std::string bytes = without_gamma(file);
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    const std::unique_ptr<png_image, void (*)(png_image*)> owner(&png, png_image_free);
    const auto require = [&](int success) {
        if (success == 0) throw Error("the PNG image is damaged ({})", &png.message[0]);
    };
    require(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
    Image image{png.height, png.width, (png.format & PNG_FORMAT_FLAG_COLOR) != 0,
                (png.format & PNG_FORMAT_FLAG_LINEAR) != 0};
    if (!with_pixels) return image;
    image.pixels = pixels_for(image);
    png.format = PNG_FORMAT_RGBA;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // or such values would be bent by a gamma
    require(png_image_finish_read(&png, nullptr, image.pixels.bytes().data(), 0, nullptr));
    return image;
}

Image decode_jpeg(const std::string& bytes, bool with_pixels) {
    const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
    const auto require = [&](int status) {
        if (status != 0)
            throw Error("the JPEG image is damaged or cannot be used ({})",
                        tjGetErrorStr2(decoder.get()));
    };
    const auto* start = reinterpret_cast<const unsigned char*>(bytes.data());
    int width = 0;
    int height = 0;
    int sampling = 0;
    int space = 0;
    require(tjDecompressHeader3(decoder.get(), start, bytes.size(), &width, &height, &sampling,
                                &space));
    if (space == TJCS_CMYK || space == TJCS_YCCK)
        throw Error("the JPEG image is CMYK; save it as RGB");
    if (width < 1 || height < 1) throw Error("the JPEG image is truncated");
    Image image{height, width, space != TJCS_GRAY};
    if (!with_pixels) return image;
    image.pixels = pixels_for(image);
    require(tjDecompress2(decoder.get(), start, bytes.size(),
                          image.pixels.as<std::uint8_t>().data(), width, 0, height, TJPF_RGBA,
                          TJFLAG_STOPONWARNING));
    return image;
}

Image decode_image(const std::string& path, bool with_pixels) {
    const store::File file(path, O_RDONLY);
    const std::string bytes = file.peek(0, file.size());
    if (bytes.starts_with("\x89PNG")) return decode_png(bytes, with_pixels);
    if (bytes.starts_with("\xff\xd8\xff")) return decode_jpeg(bytes, with_pixels);
    throw Error("it is neither PNG nor JPEG; convert it, or move it away");
}

/// Calls `visit` with each of `from` old pixels under pixel `at` of `to` new ones, and its share.
template <class Visit>
void for_each_covered(Index at, Index to, Index from, const Visit& visit) {
    for (Index old = at * from / to; old * to < (at + 1) * from; ++old) {
        const Index overlap =
            std::min((old + 1) * to, (at + 1) * from) - std::max(old * to, at * from);
        visit(old, static_cast<double>(overlap) / static_cast<double>(from));
    }
}

}  // namespace

Image read_image_header(const std::string& path) {
    return decode_image(path, false);
}

Image read_image(const std::string& path) {
    return decode_image(path, true);
}

void render_image(const Image& image, const Shape& shape, std::span<std::uint8_t> out) {
    const auto pixels = image.pixels.as<std::uint8_t>();
    auto next = out.begin();
    for (Index y = 0; y < shape[0]; ++y) {
        for (Index x = 0; x < shape[1]; ++x) {
            std::array<double, 3> mean{};
            for_each_covered(y, shape[0], image.height, [&](Index row, double vertical) {
                for_each_covered(x, shape[1], image.width, [&](Index column, double horizontal) {
                    const auto pixel = pixels.subspan(4 * (row * image.width + column), 4);
                    for (std::size_t c = 0; c < 3; ++c)
                        mean[c] +=
                            vertical * horizontal * (255 - (255 - pixel[c]) * pixel[3] / 255.0);
                });
            });
            // The luma of ITU-R BT.601.
            if (shape[2] == 1) mean[0] = 0.299 * mean[0] + 0.587 * mean[1] + 0.114 * mean[2];
            for (Index c = 0; c < shape[2]; ++c)
                *next++ = static_cast<std::uint8_t>(std::lround(mean[c]));
        }
    }
}

}  // namespace latent::formats
