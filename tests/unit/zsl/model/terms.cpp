#include "zsl/model/terms.hpp"

#include "table/views.hpp"
#include "vae/fixture.hpp"

namespace latent::test {
namespace {

std::vector<Index> labels_below(Index classes) {
    auto labels = first_indices(20);
    for (Index& label : labels) label %= classes;
    return labels;
}

}  // namespace

TEST_CASE("the margin loss is the KL to the row's class less the soft minimum") {
    const std::array kl{2.F, 0.5F, 1004.F};
    const double soft_minimum = -std::log(std::exp(-2.0) + std::exp(-0.5));
    for (const float margin : {0.F, 0.3F, 1.F}) {
        auto row = kl;
        CHECK(zsl::margin_loss(row, 2, margin) == doctest::Approx(1004 - margin * soft_minimum));
        CHECK(row[1] == doctest::Approx(-margin * std::exp(soft_minimum - 0.5)));
        CHECK(row[2] == 1);
    }
}

TEST_CASE("sharpened targets have their known values") {
    std::array probabilities{0.7F, 0.2F, 0.1F, 0.5F, 0.4F, 0.1F, 0.1F, 0.3F, 0.6F};
    zsl::sharpen({probabilities.data(), 3, 3});
    const std::array expected{0.868751539, 0.102437823, 0.028810638, 0.502652890, 0.464674672,
                              0.032672438, 0.013793103, 0.179310345, 0.806896552};
    CHECK(distance(Array::of(probabilities), Array::of(expected)) < 1e-6);
}

TEST_CASE("the gradient of the published loss matches finite differences") {
    const Table table = squashed_table(20, 19);
    for (const Index first_candidate : {0, 3}) {
        vae::Model model = model_for(table, small_designs()[2]);
        const nn::Sequential layer(model.parameters, "prior", 4, {"dense:6"});
        layer.initialise(model.parameters, Random(0, "prior"));
        const auto term = std::make_shared<zsl::LinearPriorMargin>(
            labels_below(3), 3, 0.6, layer, normal_matrix<float>(5, 4, 0), nn::Dropout{0.3F},
            zsl::Transductive{table.values, first_candidate, 0.7F});
        term->begin_epoch(model, 0);
        const std::vector<vae::WeightedTerm> terms{
            {vae::reconstruction_term(&vae::Codes::sample, 2), 0.7}, {term, 1.3}};
        check_gradient(model, table, terms, 14);
    }
}

TEST_CASE("the gradient through encoded prototypes matches finite differences") {
    const Table table = squashed_table(20, 19);
    vae::Model model = model_for(table, small_designs()[0]);
    const std::vector<vae::WeightedTerm> terms{
        {vae::reconstruction_term(), 0.3},
        {std::make_shared<zsl::PrototypeMargin>(labels_below(3), normal_matrix<float>(3, 3, 0),
                                                0.8),
         2.0}};
    check_gradient(model, table, terms, 12);
}

}  // namespace latent::test
