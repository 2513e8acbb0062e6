#include "plot/columns.hpp"
#include "plot/draw/axes.hpp"
#include "plot/groups.hpp"
#include "plot/kinds/kinds.hpp"
#include "plot/thumbnails.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

constexpr Index most_groups = 60;

/// Images side by side.
struct ImageLine {
    std::string name;
    Matrix<double> images;
    double space_above = 0;
};

const Table& images_in(const store::Document& input) {
    if (!input.data)
        throw Error(
            "{} holds no /data; name the images as INPUT and a model with -m, keep them beside "
            "their results with latent-apply --with-data, or draw some with latent-sample",
            input.name);
    if (input.data->schema.image_shape.empty())
        throw Error(
            "{}: its rows are not images; give their shape with latent-import --image-shape",
            input.name);
    return *input.data;
}

/// An image that is `side` pixels along its longer side. Each is the mean of those that it covers.
Matrix<Colour> resampled(std::span<const double> row, const Shape& shape, const Axis& levels,
                         Index side) {
    constexpr Colour missing_colour = 0xcc79a7;
    const Index longer = std::max(shape[0], shape[1]);
    const auto covered = [&](Index pixel, Index extent) {
        const Index first = pixel * longer / side;
        return IndexRange{first,
                          std::clamp((pixel + 1) * longer / side, first + 1, extent) - first};
    };
    Matrix<Colour> pixels(divide_up(shape[0] * side, longer), divide_up(shape[1] * side, longer));
    for (Index i = 0; i < pixels.rows(); ++i) {
        for (Index j = 0; j < pixels.columns(); ++j) {
            const IndexRange down = covered(i, shape[0]);
            const IndexRange across = covered(j, shape[1]);
            for (Index channel = 0; channel < 3; ++channel) {
                double sum = 0;
                for (Index y = down.first; y < down.end(); ++y) {
                    for (Index x = across.first; x < across.end(); ++x)
                        sum += row[(y * shape[1] + x) * shape[2] + (shape[2] < 3 ? 0 : channel)];
                }
                if (std::isnan(sum)) {
                    pixels(i, j) = missing_colour;
                    break;
                }
                const double fraction =
                    std::clamp(levels.fraction(sum / real(down.count * across.count)), 0.0, 1.0);
                pixels(i, j) = pixels(i, j) << 8 | std::lround(255 * fraction);
            }
        }
    }
    return pixels;
}

/// From the least value to the greatest.
Axis value_range(std::span<const ImageLine> lines) {
    Axis levels;
    for (const ImageLine& line : lines) {
        for (const double value : line.images.values()) levels.include(value);
    }
    if (levels.low == levels.high) levels.include(levels.low == 0 ? 1 : 0);
    return levels.padded(0);
}

/// The rows in nameless lines, about as many as each is long.
std::vector<Group> in_square(const std::vector<Index>& rows) {
    const auto across = static_cast<std::size_t>(std::ceil(std::sqrt(real(std::ssize(rows)))));
    std::vector<Group> lines(divide_up(std::ssize(rows), static_cast<Index>(across)));
    for (std::size_t i = 0; i < rows.size(); ++i) lines[i / across].rows.push_back(rows[i]);
    return lines;
}

/// The pixels of an image's longer side, if a line has that many images.
Index side_in_line_of(Index images, Stretch stretch) {
    return std::lround(pixels_per_point * real(std::clamp<Index>(340 / images, 7, 64)) *
                       std::min(stretch.across, stretch.down));
}

Drawing image_grid(std::span<const ImageLine> lines, const Shape& shape, const Axis& levels,
                   const std::string& left_title, const std::string& bottom_title,
                   Stretch stretch) {
    Index across = 1;
    for (const ImageLine& line : lines) across = std::max(across, line.images.rows());
    // A small image grows by a whole factor, so that its pixels stay square.
    const Index longer = std::max(shape[0], shape[1]);
    const Index wanted = side_in_line_of(across, stretch);
    const Index side = longer < wanted ? wanted / longer * longer : wanted;

    Drawing drawing;
    Box box{};
    double right = 0;
    double widest_name = 0;
    for (const ImageLine& line : lines) {
        box.top = box.bottom + 1 + line.space_above;
        box.right = -1;
        for (Index i = 0; i < line.images.rows(); ++i) {
            auto pixels = resampled(line.images.row(i), shape, levels, side);
            box.left = box.right + 1;
            box.right = box.left + real(pixels.columns()) / pixels_per_point;
            box.bottom = box.top + real(pixels.rows()) / pixels_per_point;
            drawing.add(Bitmap{box, std::move(pixels)});
        }
        const Label name{line.name, {-4, box.centre().y}, Align::end};
        if (!line.name.empty()) {
            drawing.add(name);
            widest_name = std::max(widest_name, name.width());
            box.bottom = std::max(box.bottom, box.top + small_font + 1);
        }
        right = std::max(right, box.right);
    }
    if (!left_title.empty())
        drawing.add(title_label(left_title, {-widest_name - 14, box.bottom / 2}, 150, true));
    if (!bottom_title.empty())
        drawing.add(title_label(bottom_title, {right / 2, box.bottom + 10}, 250));
    return drawing;
}

}  // namespace

Drawing images(const store::Document& input, const std::string& folder, const std::string& by,
               std::optional<Index> count, const Style& style, Progress& progress) {
    const bool from_files = !folder.empty() || has_files(input);
    const Index total = from_files ? input.row_count() : images_in(input).values->rows();
    const bool traversal = by.empty() && input.rows.find("latent") && input.rows.find("value");
    auto grouping = find_grouping(input, traversal ? "latent" : by);
    if (grouping && !is_categorical(*grouping)) {
        if (!by.empty())
            throw Error("{}: column {} is not categorical, and --by needs groups of images",
                        input.name, in_quotes(by));
        grouping.reset();
    }
    auto groups = grouping ? groups_of(*grouping) : std::vector<Group>();
    rename_groups(groups, style);
    if (std::ssize(groups) > most_groups) {
        progress.warn(fmt::format("showing the first {} of {}; choose others with latent-select",
                                  most_groups, counted(std::ssize(groups), "group")));
        groups.resize(most_groups);
    }

    // Files come folder by folder, so the first ones would not be typical.
    const auto some_of = [&](const std::vector<Index>& rows, Index most) {
        auto places = first_indices(std::min(most, std::ssize(rows)));
        for (Index& at : places)
            at = from_files ? (2 * at + 1) * std::ssize(rows) / (2 * std::ssize(places)) : at;
        return take(rows, places);
    };
    std::string left_title;
    std::string bottom_title;
    if (traversal || groups.size() > 1) {
        for (Group& group : groups)
            group.rows = some_of(group.rows, count.value_or(traversal ? 100 : 10));
        left_title = traversal ? "latent variable" : grouping.value().name;
        if (traversal) bottom_title = "its value, from low to high";
    } else {
        if (grouping) bottom_title = grouping->name + ' ' + groups.at(0).name;
        groups = in_square(some_of(first_indices(total), count.value_or(100)));
    }
    Index shown = 0;
    Index across = 1;
    for (const Group& group : groups) {
        shown += std::ssize(group.rows);
        across = std::max(across, std::ssize(group.rows));
    }
    // A page of a given size may need larger thumbnails.
    const Table table =
        from_files ? thumbnails(input, folder,
                                side_in_line_of(across, style.page ? Stretch{2, 2} : Stretch()))
                   : images_in(input);
    std::vector<ImageLine> lines;
    lines.reserve(groups.size());
    for (const Group& group : groups)
        lines.push_back({group.name, take(*table.values, group.rows)});
    progress.note(fmt::format("drawing {} of {}", shown, counted(total, "image")));
    Axis levels = value_range(lines);
    if (from_files) {
        levels.include(0);
        levels.include(255);
    }
    return style.fitted([&](Stretch stretch) {
        return image_grid(lines, table.schema.image_shape, levels, left_title, bottom_title,
                          stretch);
    });
}

Drawing reconstructions(const store::Document& input, const chain::Chain& model,
                        std::optional<Index> count, const Style& style) {
    const Strings names = style.renamed({"original", "reconstruction"});
    const Table& table = images_in(input);
    const Index shown = std::min(count.value_or(20), table.values->rows());
    const Index across = std::max<Index>(10, std::lround(std::sqrt(2 * real(shown))));
    std::vector<ImageLine> originals;
    std::vector<ImageLine> both;
    within(input.name, [&] {
        const Rows rows = match_columns(table, model.schema()).values;
        if (rows->columns() != table.schema.width())
            throw Error("the model has only some of its pixels");
        for (Index first = 0; first < shown; first += across) {
            const Array block = rows->block(first, std::min(across, shown - first));
            const auto results = model.apply(
                block, {.first = first, .reconstruct = true, .annotations = input.rows});
            both.push_back(originals.emplace_back(
                ImageLine{names[0], block.to_matrix(), first > 0 ? 5.0 : 0.0}));
            both.push_back({names[1], results.table().values->all().to_matrix()});
        }
    });
    return style.fitted([&](Stretch stretch) {
        return image_grid(both, table.schema.image_shape, value_range(originals), "", "", stretch);
    });
}

}  // namespace latent::plot
