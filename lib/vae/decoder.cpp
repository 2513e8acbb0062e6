#include "vae/decoder.hpp"

#include <cmath>

namespace latent::vae {

Decoder::Decoder(nn::Parameters& parameters, Index latent_units, const Strings& layers,
                 Likelihoods by_columns)
    : network(parameters, "decoder", latent_units, layers), likelihoods(std::move(by_columns)) {
    Index outputs = 0;
    for (const auto& likelihood : likelihoods) {
        likelihood->columns.first = std::ssize(target_scaling.centre);
        likelihood->outputs.first = outputs;
        outputs = likelihood->outputs.end();
        likelihood->declare(parameters);
        log_jacobian += likelihood->log_jacobian();
        for (const auto part :
             {&Scaling::centre, &Scaling::scale, &Scaling::lower, &Scaling::upper})
            std::ranges::copy(likelihood->scaling.*part, std::back_inserter(target_scaling.*part));
    }
    if (network.head().outputs() != outputs)
        throw Error("the decoder has {}, but its likelihood needs {}",
                    counted(network.head().outputs(), "output"), outputs);
}

void Decoder::read_targets(const Array& block, Index first, Minibatch& batch, IndexRange rows,
                           bool clipped) const {
    target_scaling.apply(block, first, batch.targets.row_range(rows.first, rows.count), clipped);
    for (Index i = rows.first; i < rows.end(); ++i) {
        const auto targets = batch.targets.row(i);
        int missing = 0;  // counted first, in a loop that the compiler vectorises
        if (block.type() >= Type::float32) {
            for (const float value : targets) missing += std::isnan(value) ? 1 : 0;
        }
        batch.mask[i].clear();
        for (Index j = 0; std::ssize(batch.mask[i]) < missing; ++j) {
            if (!std::isnan(targets[j])) continue;
            batch.mask[i].push_back(j);
            targets[j] = 0;
        }
        batch.size_factors[i] = 1;
        for (const auto& each : likelihoods)
            batch.size_factors[i] *=
                each->size_factor(targets.subspan(each->columns.first, each->width()));
    }
}

float Decoder::loss(const nn::Parameters& parameters, const Minibatch& batch, Index row,
                    std::span<const float> decoded, const RowGradient& gradient) const {
    float total = 0;
    for (const auto& likelihood : likelihoods)
        total += likelihood->loss(parameters, batch, row, decoded, gradient);
    return total;
}

}  // namespace latent::vae
