#include "vae/train/objective.hpp"

#include "vae/fixture.hpp"
#include "vae/inference.hpp"

namespace latent::test {

TEST_CASE("every gradient matches finite differences") {
    on_each_instruction_set([] {
        for (const auto& design : small_designs()) {
            const Table table = table_for(design, 20);
            vae::Model model = model_for(table, design);
            const std::vector<vae::WeightedTerm> terms{{vae::reconstruction_term(), 0.7},
                                                       {vae::standard_prior_term(), 1.9},
                                                       {std::make_shared<PairTerm>(model), 0.4}};
            const bool has_parameters =
                design.variance == vae::Variance::column || design.likelihood == family("nb");
            check_gradient(model, table, terms, has_parameters ? 14 : 13);
        }
    });
}

TEST_CASE("a plain autoencoder has a right gradient, and no noise") {
    const Table table = squashed_table(20, 19);
    vae::Model model = model_for(table, small_designs()[0]);
    const std::vector<vae::WeightedTerm> terms{{vae::reconstruction_term(&vae::Codes::mean), 2}};
    check_gradient(model, table, terms, 12);
    const std::vector<Index> rows{1};
    const std::vector<vae::Request> requests{{table.values.get(), rows}};
    vae::Objective objective(model, 0);
    const float first = objective.evaluate(requests, terms, {}, 0, nullptr)(0, 0);
    CHECK(objective.evaluate(requests, terms, {}, 1, nullptr)(0, 0) == first);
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
    const auto latent_spec = density::LatentSpec::independent(2);
    CHECK(latent_spec.standard_kl(0, 0.5, std::log(0.25F)) +
              latent_spec.standard_kl(1, -1, std::log(0.5F)) ==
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
    CHECK(vae::encode(model, table.values->all(), true).elbo(model.posterior.latent_spec(), 7) ==
          doctest::Approx(expected));
}

TEST_CASE("a saved model has the same parameters and gives the same answers") {
    for (const auto& design : small_designs()) {
        const Table table = table_for(design, 30);
        const vae::Model model = model_for(table, design);
        const vae::Model loaded = vae::Model::load(through_file(model.save()));
        CHECK(std::ranges::equal(loaded.parameters.values(), model.parameters.values()));
        CHECK(vae::encode(loaded, table.values->all(), true).reconstruction ==
              vae::encode(model, table.values->all(), true).reconstruction);
    }
}

}  // namespace latent::test
