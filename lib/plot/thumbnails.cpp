#include "plot/thumbnails.hpp"

#include <filesystem>

#include "formats/files.hpp"
#include "formats/read/image/image.hpp"
#include "formats/read/image/resample.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

/// The folder may have been moved, so the start of the recorded `path` is dropped until the rest
/// leads from there to a file with that checksum.
std::string find_file(const std::string& path, const std::string& checksum,
                      const std::string& folder) {
    const Strings parts = split(path, '/');
    Strings candidates = folder.empty() ? Strings{path} : Strings();
    for (std::size_t i = 0; !folder.empty() && i < parts.size(); ++i)
        candidates.push_back(folder + '/' + join(std::span(parts).subspan(i), "/"));
    std::erase_if(candidates,
                  [](const auto& file) { return !std::filesystem::is_regular_file(file); });
    if (candidates.empty())
        throw Error("the image {} is not {}; name the folder that latent-embed read as INPUT", path,
                    folder.empty() ? "there" : "in " + folder);
    for (const auto& file : candidates) {
        if (checksum.empty() ||
            within(file, [&] { return formats::file_checksum(file); }) == checksum)
            return file;
    }
    throw Error("{} is not the image that was embedded as {}; run latent-embed on it",
                candidates[0], path);
}

/// Those of a folder or a list; else those in the column that was embedded, as with --files.
std::optional<Annotation> file_paths(const store::Document& input) {
    const Record& how = input.import_options;
    return input.find_column(how.values.contains("text_column") ? how.text("text_column") : "path");
}

}  // namespace

bool comes_from_encoder(const store::Document& file) {
    return !(file.data ? file.data->schema : file.model_schema()).encoder.empty();
}

bool has_files(const store::Document& input) {
    return comes_from_encoder(input) && input.rows.find("path") && input.rows.find("checksum") &&
           !input.import_options.values.contains("text_column");
}

Table thumbnails(const store::Document& input, const std::string& folder, Index side) {
    const auto column = file_paths(input);
    if (!column)
        throw Error(
            "{} holds no results for the files of {}; run latent-embed and latent-apply on them",
            input.name, folder);
    const Strings paths = as_names(*column->values);
    const Strings checksums =
        has_files(input) ? as_names(*input.rows.find("checksum")) : Strings(paths.size());
    const Shape shape{side, side, 3};
    const auto decode = [=](Index first, Index count) {
        Array block(Type::uint8, {count, element_count(shape)});
        for (Index i = 0; i < count; ++i) {
            const std::string file = find_file(paths[first + i], checksums[first + i], folder);
            const auto image = within(file, [&] { return formats::read_image(file, true); });
            const Array square = resize_and_crop(image, with_shorter_edge(image, side),
                                                 {side, side}, formats::Filter::bicubic);
            block.set_rows(i, square.reshaped({1, block.columns()}));
        }
        return block;
    };
    return {lazy_rows(Type::uint8, {std::ssize(paths), element_count(shape)}, decode),
            {.columns = {}, .image_shape = shape}};
}

}  // namespace latent::plot
