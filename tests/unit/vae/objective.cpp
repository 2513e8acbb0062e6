#include "vae/objective.hpp"

#include <numeric>
#include <utility>

#include "vae/fixture.hpp"
#include "vae/inference.hpp"

namespace latent::test {
namespace {

/// Compares the gradient of every parameter with a central difference.
void check_gradient(const vae::DesignOptions& design) {
    const Table table = squashed_table(20, 19);
    vae::Model model = model_for(table, design);
    const std::vector<vae::WeightedTerm> terms{{vae::reconstruction_term()},
                                               {vae::standard_prior_term()},
                                               {std::make_shared<PairTerm>(model)}};
    Random random(1, "jitter");
    for (float& value : model.parameters.values())
        value += static_cast<float>(0.25 * random.normal());

    const std::vector<Index> rows{3, 8, 4};
    const std::vector<Index> pairs{11, 0, 19};
    const std::vector<vae::Request> requests{{table.values.get(), rows},
                                             {table.values.get(), pairs}};
    const std::vector weights{0.7F, 1.9F, 0.4F};
    vae::Objective objective(model, 0);
    const auto loss_at = [&](float& parameter, float shift) {
        const float original = std::exchange(parameter, parameter + shift);
        const auto& losses = objective.evaluate(requests, terms, {}, 5, nullptr);
        parameter = original;
        double total = 0;
        for (Index t = 0; t < 3; ++t)
            total += weights[t] * std::accumulate(losses.row(t).begin(), losses.row(t).end(), 0.0);
        return total;
    };

    nn::Gradient gradient(model.parameters, Precision::float32);
    objective.evaluate(requests, terms, weights, 5, &gradient);
    const auto flat = gradient.flatten();
    Index substantial = 0;
    for (const nn::Slot& slot : gradient.filled()) {
        for (Index i = 0; i < slot.rows * slot.columns; ++i) {
            float& parameter = model.parameters[slot](i / slot.columns, i % slot.columns);
            const double analytic = slot.in(flat)(i / slot.columns, i % slot.columns);
            // A long step may cross a rectifier's kink, and a short one drowns in rounding.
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
    CHECK(gradient.filled().size() == (design.variance == vae::Variance::column ? 14 : 13));
    CHECK(substantial > 100);
}

}  // namespace

TEST_CASE("every gradient matches finite differences") {
    on_each_instruction_set(
        [] { with_threads(1, [] { std::ranges::for_each(small_designs(), check_gradient); }); });
}

TEST_CASE("the likelihoods match their formulas, also at extreme outputs") {
    constexpr Index width = 150;
    const Table table = squashed_table(20, width);
    Matrix<float> target(1, width);
    table.values->all().read(0, target.view());
    auto output = normal_matrix<float>(1, 2 * width, 1);
    output(0, 0) = 200;
    output(0, width - 1) = -200;
    const vae::Model bernoulli = model_for(table, small_designs()[0]);
    const vae::Model gaussian = model_for(table, small_designs()[2]);
    double cross_entropy = 0;
    double surprise = 0;
    for (Index j = 0; j < width; ++j) {
        const double x = target(0, j);
        const double variance = 1e-3 + std::exp(output(0, width + j));
        cross_entropy += std::log1p(std::exp(double{output(0, j)})) - x * output(0, j);
        surprise += (std::log(2 * M_PI * variance) + std::pow(x - output(0, j), 2) / variance) / 2;
    }
    on_each_instruction_set([&] {
        std::vector<float> loss(1);
        bernoulli.likelihood->evaluate(bernoulli.parameters, output.view().column_range(0, width),
                                       target, loss, 0, {});
        CHECK(loss[0] == doctest::Approx(cross_entropy).epsilon(2e-6));
        gaussian.likelihood->evaluate(gaussian.parameters, output, target, loss, 0, {});
        CHECK(loss[0] == doctest::Approx(surprise).epsilon(2e-6));
    });
}

TEST_CASE("the KL of a unit matches its closed form") {
    CHECK(vae::standard_kl(0.5, std::log(0.25F)) + vae::standard_kl(-1, std::log(0.5F)) ==
          doctest::Approx(1.039720771));
}

TEST_CASE("the ELBO of a model that ignores z is the density in the data's own units") {
    auto values = normal_matrix<double>(200, 2, 0);
    for (Index i = 0; i < 200; ++i) values(i, 1) = 5000 + 100 * values(i, 1);
    const Table table = table_from(values);
    vae::Model model = model_for(table, small_designs()[1]);
    std::ranges::fill(model.parameters.values(), 0);  // q is the prior, and the decoder N(0, 1.001)
    double expected = 0;
    for (Index j = 0; j < 2; ++j) {
        const auto column = summarise(table).columns[j];
        const double variance = 1.001 * column.deviation * column.deviation;
        expected -=
            (std::log(2 * M_PI * variance) + std::pow(values(7, j) - column.mean, 2) / variance) /
            2;
    }
    CHECK(vae::encode(model, table.values->all(), true).elbo[7] == doctest::Approx(expected));
}

TEST_CASE("a saved model has the same parameters and gives the same answers") {
    const Table table = squashed_table(30, 19);
    for (const auto& design : small_designs()) {
        const vae::Model model = model_for(table, design);
        const vae::Model loaded = vae::Model::load(through_file(model.save()));
        CHECK(std::ranges::equal(loaded.parameters.values(), model.parameters.values()));
        CHECK(vae::encode(loaded, table.values->all(), true).elbo ==
              vae::encode(model, table.values->all(), true).elbo);
    }
}

}  // namespace latent::test
