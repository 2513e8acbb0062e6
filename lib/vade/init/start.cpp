#include "vade/init/start.hpp"

#include "checkpoint/scope.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/views.hpp"
#include "vade/init/choice.hpp"

namespace latent::vade {
namespace {

constexpr Index trial_images = 3000;
constexpr double lead_of_pixels = 2;  // the ratio of information that they need

/// Among a few columns of ratings or flags equal rows are no copies, and they all count.
Copies copies_among(const Rows& rows) {
    Copies copies = find_copies(*rows, rows->rows());
    const Index distinct = std::ssize(copies.distinct);
    if (distinct == rows->rows() ||
        !is_coarse(summarise(embedding_table(rows), MissingPolicy::allow).columns, {}, distinct))
        return copies;
    return {first_indices(rows->rows()), first_indices(rows->rows())};
}

/// Whether a sample of the images has informative clusters by its edges. Pixels must do clearly
/// better, as their clusters are often stable ones of mere brightness or outline.
bool suits_hog(const vae::Preprocessing& steps, const Rows& rows, const StartOptions& options,
               Progress& progress) {
    const auto chosen = Random(options.seed, "images")
                            .subset(rows->rows(), std::max(trial_images, 20 * options.clusters));
    const Rows sample = rows_of(gathered(*rows, chosen));
    const auto information = [&](const Shape& shape) {
        return checkpointed("trial", [&] {
            Progress silent;
            const Space space(steps, sample, shape, options.clusters, options.seed);
            return find_levels(space, options.clusters, 1, options.seed, silent).best().information;
        });
    };
    const double of_edges = information(options.image_shape);
    const double of_pixels = information({});
    progress.detail(
        fmt::format("information by HOG features {:.3f}, by pixels {:.3f}", of_edges, of_pixels));
    return of_pixels <= std::max(of_edges, lead_of_pixels * of_edges);
}

}  // namespace

Start find_start(const vae::Preprocessing& steps, const Rows& rows, const StartOptions& options,
                 Progress& progress) {
    const Copies copies = copies_among(rows);
    const Rows distinct = with_rows(rows, copies.distinct);
    Start start{{}, {}, options.image_shape};
    if (!start.image_shape.empty() && !options.graph_only &&
        !suits_hog(steps, distinct, options, progress))
        start.image_shape.clear();
    Space space(steps, distinct, start.image_shape, options.clusters, options.seed);
    if (!options.graph_only)
        start.levels =
            find_levels(space, options.clusters, options.resolution, options.seed, progress);
    start.graph = std::move(space.graph);
    if (space.size() == rows->rows()) return start;

    for (Level& level : start.levels.all) level.labels = level.labels.of_rows(copies.originals);
    for (auto& edges : start.graph.edges) {
        for (auto& edge : edges) edge.to = static_cast<std::int32_t>(copies.distinct[edge.to]);
    }
    start.graph.edges = take(start.graph.edges, copies.originals);
    return start;
}

}  // namespace latent::vade
