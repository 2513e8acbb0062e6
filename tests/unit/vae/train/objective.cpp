#include "vae/train/objective.hpp"

#include "vae/fixture.hpp"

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

TEST_CASE("a plain autoencoder has the right gradient, and no noise") {
    const Table table = squashed_table(20, 19);
    vae::Model model = model_for(table, small_designs()[0]);
    const std::vector<vae::WeightedTerm> terms{{vae::reconstruction_term(&vae::Codes::mean), 2}};
    check_gradient(model, table, terms, 12);
    const std::vector<Index> rows{1};
    const std::vector<vae::BatchIndices> indices{{table.values.get(), rows}};
    vae::Objective objective(model, 0);
    const float first = objective.evaluate(indices, terms, {}, 0, nullptr)(0, 0);
    CHECK(objective.evaluate(indices, terms, {}, 1, nullptr)(0, 0) == first);
}

TEST_CASE("with missing values, every likelihood's gradient matches finite differences") {
    for (const auto& design : small_designs()) {
        const Table table = table_for(design, 20);
        vae::Model model = model_for(table, design);
        Matrix<double> values = table.values->all().to_matrix();
        for (const Index column : {0, 7, 8, 18}) values(3, column) = NAN;
        values(4, 11) = NAN;
        const std::vector<vae::WeightedTerm> terms{{vae::reconstruction_term(), 0.7}};
        const bool has_parameters =
            design.variance == vae::Variance::column || design.likelihood == family("nb");
        check_gradient(model, table_from(values), terms, has_parameters ? 13 : 12);
    }
}

TEST_CASE("with two likelihoods on their own columns, the gradient matches finite differences") {
    const Table real = squashed_table(20, 19);
    const Table counts = table_for(small_designs()[3], 20);
    Matrix<double> values(20, 38);
    real.values->all().read(0, values.view().column_range(0, 19));
    counts.values->all().read(0, values.view().column_range(19, 19));
    const Table table = table_from(values);
    const Summary summary = summarise(table);
    vae::Model model = vae::Model::dense(
        table.schema, vae::standard_scaling(table, summary), density::LatentSpec::independent(3),
        {5},
        {vae::gaussian_family.design(real, summarise(real), vae::Variance::row).likelihood,
         vae::negative_binomial_family.design(counts, summarise(counts), {}).likelihood});
    model.initialise(summary, 0);
    CHECK(model.schema.types[18] == ColumnType::continuous);
    CHECK(model.schema.types[19] == ColumnType::count);
    CHECK(model.decoder->likelihoods[1]->outputs.first == 38);
    values(3, 18) = values(3, 20) = NAN;
    const std::vector<vae::WeightedTerm> terms{{vae::reconstruction_term(), 0.7}};
    check_gradient(model, table_from(values), terms, 9);
}

TEST_CASE("an encoder trains without a decoder") {
    const Table table = squashed_table(20, 19);
    vae::Model model =
        vae::Model::dense(table.schema, vae::standard_scaling(table, summarise(table)),
                          density::LatentSpec::independent(3), {7}, {});
    const std::vector<vae::WeightedTerm> terms{{vae::standard_prior_term(), 1.9}};
    check_gradient(model, table, terms, 4);
}

}  // namespace latent::test
