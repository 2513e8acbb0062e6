#include "vade/recipe.hpp"

#include <cmath>

#include "image/augmentation.hpp"
#include "vade/terms.hpp"

namespace latent::vade {

void choose_as_published(Options& options, Index rows) {
    options.design.latent = options.design.latent.value_or(10);
    options.design.hidden = options.design.hidden.value_or(std::vector<Index>{500, 500, 2000});
    options.batch_size = options.batch_size.value_or(100);
    options.learning_rate = options.learning_rate.value_or(2e-3);
    options.epochs = options.epochs.value_or(300);
    options.pretrain_epochs = options.pretrain_epochs.value_or(
        std::max<Index>(10, divide_up(2000, divide_up(rows, *options.batch_size))));
}

void schedule_as_published(vae::Phase& phase) {
    phase.schedule = [epochs = static_cast<double>(phase.epochs)](double step, double steps) {
        return std::max(std::pow(0.9, std::floor(step * epochs / steps / 10)), 0.1);
    };
    phase.adam_epsilon = 1e-4;
}

void add_graph_terms(vae::Phase& phase, const Prior& prior, const neighbors::KnnGraph& graph,
                     const neighbors::Partition& start, const Rows& rows, const Shape& image_shape,
                     const Options& options, Index seed) {
    if (options.start_weight > 0)
        phase.terms.push_back({pseudo_label_term(prior, start), options.start_weight});
    if (options.neighbour_weight == 0) return;
    phase.terms.push_back({neighbour_term(prior), options.neighbour_weight});
    const Index variants = image_shape.empty() ? 1 : 1'000'000;
    const auto choose = [&graph, variants, seed](Index step, std::span<const Index> batch,
                                                 std::vector<Index>& partners) {
        partners.clear();
        for (const Index row : batch) {
            Random random(seed, "partner", step, row);
            const bool itself = variants > 1 && random.uniform() < 0.5;
            partners.push_back(step % variants * graph.size() +
                               (itself ? row : graph.draw(row, random)));
        }
    };
    phase.samplers.push_back(
        {variants > 1 ? random_affine(rows, image_shape, variants, seed) : rows, choose});
}

}  // namespace latent::vade
