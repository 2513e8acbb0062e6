#include "vae/fixture.hpp"

#include <numeric>
#include <utility>

#include "vae/train/objective.hpp"

namespace latent::test {

void check_gradient(vae::Model& model, const Table& table, std::span<const vae::WeightedTerm> terms,
                    std::size_t arrays) {
    Random random(1, "jitter");
    for (float& value : model.parameters.values())
        value += static_cast<float>(0.25 * random.normal());

    const std::vector<Index> rows{3, 8, 4};
    const std::vector<Index> pairs{11, 0, 19};
    const std::vector<vae::BatchIndices> indices{{table.values.get(), rows},
                                                 {table.values.get(), pairs}};
    std::vector<float> weights(terms.size());
    std::ranges::transform(terms, weights.begin(), &vae::WeightedTerm::weight);
    vae::Objective objective(model, 0);
    const auto loss_at = [&](float& parameter, float shift) {
        const float original = std::exchange(parameter, parameter + shift);
        const auto& losses = objective.evaluate(indices, terms, {}, 5, nullptr);
        parameter = original;
        double total = 0;
        for (Index t = 0; t < losses.rows(); ++t)
            total += weights[t] * std::accumulate(losses.row(t).begin(), losses.row(t).end(), 0.0);
        return total;
    };

    nn::Gradient gradient(model.parameters, Precision::float32);
    objective.evaluate(indices, terms, weights, 5, &gradient);
    const auto flat = gradient.flatten();
    Index substantial = 0;
    for (const nn::Slot& slot : gradient.materialised()) {
        for (Index i = 0; i < slot.rows * slot.columns; ++i) {
            float& parameter = model.parameters[slot](i / slot.columns, i % slot.columns);
            const double analytic = slot.in(flat)(i / slot.columns, i % slot.columns);
            // A long step may cross a ReLU's kink, and a short one drowns in rounding.
            double error = HUGE_VAL;
            for (const float step : {1e-2F, 3e-3F, 1e-3F, 3e-4F}) {
                if (error < 5e-3) break;
                const double numeric =
                    (loss_at(parameter, step) - loss_at(parameter, -step)) / (2 * step);
                error = std::abs(numeric - analytic) / (1 + std::abs(analytic));
            }
            CHECK(error < 1e-2);
            if (std::abs(analytic) > 0.05) ++substantial;
        }
    }
    CHECK(gradient.materialised().size() == arrays);
    CHECK(substantial > 50);
}

}  // namespace latent::test
