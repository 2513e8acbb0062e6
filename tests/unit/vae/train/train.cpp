#include "vae/train/train.hpp"

#include "vae/fixture.hpp"

namespace latent::test {

TEST_CASE("another prior gives the stage its kind, and every figure of the KL") {
    struct Constant : vae::Term {
        std::string name() const override { return "kl"; }
        void evaluate(const vae::Step& /*step*/, float /*weight*/,
                      std::span<float> losses) override {
            std::ranges::fill(losses, 3 * 7);
        }
    };
    const Table table = squashed_table(40, 19);
    vae::Model model = model_for(table, small_designs()[0]);
    vae::TrainOptions options{.epochs = 1};
    options.loss.prior = {"other", std::make_shared<Constant>(),
                          [](const auto&... /*unit*/) { return 7.F; }};
    Progress silent;
    const Record stage = train(model, table.values, options, silent);
    CHECK(stage.text("kind") == "other");
    CHECK(stage.number("kl") == doctest::Approx(21));
    double parts = 0;
    for (const auto* part : {"mutual_information", "total_correlation", "dimension_kl"})
        parts += stage.group("trace").numbers(part, {1})[0];
    CHECK(parts == doctest::Approx(21));
}

}  // namespace latent::test
