#include "vae/fixture.hpp"
#include "vae/inference.hpp"

namespace latent::test {

TEST_CASE("the likelihoods match their formulas, also at extreme outputs") {
    constexpr Index width = 150;
    const Table table = squashed_table(20, width);
    vae::Minibatch batch;
    batch.reshape(1, {width, width});
    table.values->all().read(0, batch.targets);
    auto output = normal_matrix<float>(1, 2 * width, 1);
    output(0, 0) = 200;
    output(0, width - 1) = -200;
    const vae::Model bernoulli = model_for(table, small_designs()[0]);
    const vae::Model gaussian = model_for(table, small_designs()[2]);
    double cross_entropy = 0;
    double gaussian_loss = 0;
    for (Index j = 0; j < width; ++j) {
        const double x = batch.targets(0, j);
        const double variance = 1e-3 + std::exp(output(0, width + j));
        cross_entropy += std::log1p(std::exp(double{output(0, j)})) - x * output(0, j);
        gaussian_loss +=
            (std::log(2 * M_PI * variance) + std::pow(x - output(0, j), 2) / variance) / 2;
    }
    on_each_instruction_set([&] {
        CHECK(bernoulli.decoder->loss(bernoulli.parameters, batch, 0, output.row(0)) ==
              doctest::Approx(cross_entropy).epsilon(2e-6));
        CHECK(gaussian.decoder->loss(gaussian.parameters, batch, 0, output.row(0)) ==
              doctest::Approx(gaussian_loss).epsilon(2e-6));
    });
}

TEST_CASE("the losses under two complementary masks add up to that of the whole row") {
    for (const auto& design : small_designs()) {
        const Table table = table_for(design, 20);
        vae::Model model = model_for(table, design);
        Random(0, "parameters").fill_normal(model.parameters.values());
        for (float& value : model.parameters.values()) value /= 10;
        const auto decoded = normal_matrix<float>(1, 38, 1);
        vae::Minibatch batch;
        batch.reshape(1, model.widths());
        model.read_targets(table.values->all(), 0, batch, {0, 1}, true);
        const auto loss = [&](const std::vector<Index>& missing) {
            batch.mask[0] = missing;
            return model.decoder->loss(model.parameters, batch, 0, decoded.row(0));
        };
        CHECK(loss({0, 1, 2, 3, 4, 9, 10, 11, 12, 18}) + loss({5, 6, 7, 8, 13, 14, 15, 16, 17}) ==
              doctest::Approx(loss({})));
    }
}

TEST_CASE("a missing count is masked, and is taken to have its usual share of the total") {
    const Table table = table_for(small_designs()[3], 20);
    const vae::Model model = model_for(table, small_designs()[3]);
    const Summary summary = summarise(table);
    Matrix<double> values(2, 19);
    for (Index j = 0; j < 19; ++j) values(0, j) = values(1, j) = 3 * summary.columns[j].mean;
    values(1, 5) = NAN;
    vae::Minibatch batch;
    batch.reshape(2, model.widths());
    model.read_targets(Array::of(values.view()), 0, batch, {0, 2}, true);
    model.preprocessing.apply(Array::of(values.view()), 0, batch.inputs);
    CHECK(batch.mask == std::vector<std::vector<Index>>{{}, {5}});
    CHECK(batch.size_factors[1] == doctest::Approx(batch.size_factors[0]));
    CHECK(batch.inputs(1, 4) == doctest::Approx(batch.inputs(0, 4)));
    CHECK(batch.inputs(1, 5) == 0);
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
        CHECK(loaded.schema().types == model.schema().types);
        CHECK(std::ranges::equal(loaded.parameters.values(), model.parameters.values()));
        CHECK(vae::encode(loaded, table.values->all(), true).reconstruction ==
              vae::encode(model, table.values->all(), true).reconstruction);
    }
}

TEST_CASE("a saved model whose layers do not fit its latents or its columns is refused") {
    const Record saved = model_for(squashed_table(20, 19), small_designs()[0]).save();
    for (const std::string network : {"encoder", "decoder"}) {
        Record record = saved;
        record.arrays[network + "/layers"] = Array::of(Strings{"dense:7:relu", "dense:4"});
        CHECK(fails_with("the " + network + " has 4 outputs", [&] { vae::Model::load(record); }));
    }
}

}  // namespace latent::test
