#include <array>
#include <cmath>

#include "formats/files.hpp"
#include "formats/input_format.hpp"
#include "formats/read/image/image.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

/// Calls `visit` with each of `from` old pixels under pixel `at` of `to` new ones, and its share.
template <class Visit>
void for_each_covered(Index at, Index to, Index from, const Visit& visit) {
    for (Index old = at * from / to; old * to < (at + 1) * from; ++old) {
        const Index overlap =
            std::min((old + 1) * to, (at + 1) * from) - std::max(old * to, at * from);
        visit(old, static_cast<double>(overlap) / static_cast<double>(from));
    }
}

/// Composites the image over white and stretches it to `shape`: height, width, and 1 or 3 channels.
/// A new pixel is the mean over the area that it covers.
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
            // The luma of ITU-R BT.601, with the 16-bit weights of libjpeg and Pillow.
            if (shape[2] == 1)
                mean[0] = (19595 * mean[0] + 38470 * mean[1] + 7471 * mean[2]) / 65536;
            for (Index c = 0; c < shape[2]; ++c)
                *next++ = static_cast<std::uint8_t>(std::lround(mean[c]));
        }
    }
}

Rows image_rows(const Strings& paths, const Shape& image) {
    const auto decode = [=](Index first, Index count) {
        Array result(Type::uint8, {count, element_count(image)});
        for (Index i = 0; i < count; ++i) {
            const std::string& path = paths[first + i];
            render_image(within(path, [&] { return read_image(path, true); }), image,
                         result.matrix<std::uint8_t>().row(i));
        }
        return result;
    };
    return lazy_rows(Type::uint8, {std::ssize(paths), image[0], image[1], image[2]}, decode);
}

/// Height, width and channels.
Shape common_shape(const Strings& paths, const ReadOptions& options, Progress& progress) {
    const Shape& resize = options.images.resize;
    Shape shape;
    if (!resize.empty()) shape = {resize.front(), resize.back()};
    bool colour = false;
    Index with_16_bits = 0;
    for (const auto& path : paths) {
        const Image image = within(path, [&] { return read_image(path, false); });
        const Shape size{image.height, image.width};
        if (shape.empty()) shape = size;
        if (resize.empty() && size != shape) {
            throw Error("{} is {}, but {} is {}; give them one size with latent-import --resize",
                        path, describe(size), paths[0], describe(shape));
        }
        colour = colour || image.colour;
        with_16_bits += image.is_16_bit ? 1 : 0;
    }
    if (with_16_bits > 0)
        progress.warn(
            fmt::format("keeping only 8 of the 16 bits of {}", counted(with_16_bits, "image")));
    // A few grey images may have to go with many in colour.
    colour = colour || std::ssize(options.expected_schema.features) == 3 * element_count(shape);
    shape.push_back(colour && !options.images.grey ? 3 : 1);
    if (element_count(shape) > most_columns) {
        throw Error(
            "images of {} are beyond the limit of {}; shrink them with latent-import --resize",
            describe(shape), counted(most_columns, "column"));
    }
    return shape;
}

}  // namespace

AnnotatedArray read_image_folder(const std::string& folder, const ReadOptions& options,
                                 Progress& progress) {
    const Strings paths = files_in(folder, image_files, progress);
    if (paths.empty())
        throw Error(
            "the directory holds no PNG or JPEG images, and no matrix.mtx; to read a table, name "
            "its file");
    return {.values = image_rows(paths, common_shape(paths, options, progress)),
            .rows = names_and_labels(paths, folder)};
}

}  // namespace latent::formats
