#include "vae/likelihood/likelihood.hpp"

#include <cassert>

namespace latent::vae {

// The kernels know no mask: they are called for each run of columns between missing values.
float Likelihood::loss(const nn::Parameters& parameters, const Minibatch& batch, Index row,
                       std::span<const float> decoded, const RowGradient& gradient) const {
    assert(columns.end() <= batch.targets.columns && outputs.end() <= std::ssize(decoded));
    const auto targets = batch.targets.row(row).subspan(columns.first, width());
    const auto loss_between = [&](Index first, Index end) {
        if (first == end) return 0.F;
        ObservedRun run{first, targets.subspan(first, end - first), &decoded[outputs.first + first],
                        batch.size_factors[row], gradient};
        if (gradient.by_outputs) {
            run.gradient.by_outputs += outputs.first + first;
            run.gradient.by_parameters += columns.first + first;
        }
        return run_loss(parameters, run);
    };
    if (gradient.by_outputs && !batch.mask[row].empty()) {
        std::fill_n(gradient.by_outputs + outputs.first, outputs.count, 0);
        std::fill_n(gradient.by_parameters + columns.first, width(), 0);
    }
    float total = 0;
    Index first = 0;
    for (const Index missing : batch.mask[row]) {
        if (!columns.contains(missing)) continue;
        total += loss_between(first, missing - columns.first);
        first = missing - columns.first + 1;
    }
    return total + loss_between(first, width());
}

}  // namespace latent::vae
