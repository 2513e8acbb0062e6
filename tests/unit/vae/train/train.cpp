#include "vae/train/train.hpp"

#include "vae/fixture.hpp"

namespace latent::test {

TEST_CASE("the traced parts of the KL add up to the traced KL") {
    const Table table = squashed_table(40, 19);
    vae::Model model = model_for(table, small_designs()[0]);
    Progress silent;
    const auto options = resolve(vae::TrainOptions{.epochs = 2}, model, 40);
    const vae::Trace trace = train(model, table.values, options, silent).trace;
    double parts = 0;
    for (const auto* part : {"mutual_information", "total_correlation", "dimension_kl"})
        parts += trace.series.at(part)[1];
    CHECK(parts / trace.series.at("kl")[1] == doctest::Approx(1));
}

}  // namespace latent::test
