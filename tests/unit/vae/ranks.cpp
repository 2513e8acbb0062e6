#include "parallel/ranks.hpp"

#include "vae/fixture.hpp"
#include "vae/loss/loss.hpp"
#include "vae/train/objective.hpp"

namespace latent::test {

// The pipeline tests start it under mpirun.
TEST_CASE("ranks get the gradient that one gets alone" * doctest::test_suite("ranks") *
          doctest::skip()) {
    ranks::start();
    REQUIRE(ranks::count() > 1);
    const Table table = squashed_table(40, 19);
    for (const auto preset : {vae::Preset::elbo, vae::Preset::tcvae, vae::Preset::capacity,
                              vae::Preset::factor, vae::Preset::info, vae::Preset::dip}) {
        for (const Index size : {2, 17}) {
            const auto gradient_of_step = [&] {
                vae::Model model = model_for(table, small_designs()[1]);
                const auto loss = resolve(vae::LossOptions{.preset = preset, .discriminator = {5}},
                                          model.posterior.latent_spec());
                auto terms = loss_terms(model, loss, {40, 1, size, 0, 0});
                terms.push_back({std::make_shared<PairTerm>(model)});
                const auto rows = Random(0, "rows").subset(40, size);
                const auto pairs = Random(0, "pairs").subset(40, size);
                const std::vector<vae::BatchIndices> indices{{table.values.get(), rows},
                                                             {table.values.get(), pairs}};
                nn::Gradient gradient(model.parameters, Precision::float32);
                vae::Objective objective(model, 0);
                objective.evaluate(indices, terms, std::vector(terms.size(), 1.F), 0, &gradient,
                                   {.hidden = 0.2F});
                return Array::of(gradient.flatten());
            };
            const Array shared = gradient_of_step();
            const ranks::SingleRankScope alone;
            const float largest = std::ranges::max(shared.as<float>());
            CHECK(largest > 0.1);
            CHECK(distance(shared, gradient_of_step()) < 2e-6 * largest);
        }
    }
    ranks::finish(0, [] {});
}

}  // namespace latent::test
