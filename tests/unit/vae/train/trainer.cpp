#include "vae/train/trainer.hpp"

#include "checkpoint/pack.hpp"
#include "table/views.hpp"
#include "vae/fixture.hpp"

namespace latent::test {
namespace {

vae::Split first_rows_train(Index count, Index rows) {
    const auto all = first_indices(rows);
    return {{rows, std::span(all).first(count)}, {rows, std::span(all).subspan(count)}};
}

/// Two phases; the second has a second batch, and a term with a parameter and state.
struct Training {
    explicit Training(Precision precision, double learning_rate = 0.01)
        : trainer(model, table.values, first_rows_train(41, 50), recipe(learning_rate), precision,
                  0, silent) {}

    vae::Recipe recipe(double learning_rate) {
        const vae::AuxiliarySampler pairs{
            table.values, [](Index step, std::span<const Index> rows, std::vector<Index>& chosen) {
                chosen.clear();
                for (const Index row : rows)
                    chosen.push_back(Random(0, "pairs", step, row).below(50));
            }};
        const auto reconstruction = vae::reconstruction_term();
        return {{"first",
                 {{reconstruction}, {vae::standard_prior_term(), 1, 2}},
                 4,
                 8,
                 learning_rate,
                 2},
                {"second",
                 {{reconstruction}, {std::make_shared<PairTerm>(model)}},
                 3,
                 10,
                 learning_rate,
                 2,
                 {pairs}}};
    }

    void finish() {
        while (!trainer.done()) trainer.step();
    }

    Table table = squashed_table(50, 19);
    vae::Model model = model_for(table, small_designs()[1]);
    Progress silent;
    vae::Trainer trainer;
};

}  // namespace

TEST_CASE("training that is saved and continued, wherever it stops, ends in the same bits") {
    for (const auto precision : {Precision::float32, Precision::bfloat16}) {
        Training unbroken(precision);
        std::vector<Record> states;
        for (; !unbroken.trainer.done(); unbroken.trainer.step())
            states.push_back(unbroken.trainer.save());
        REQUIRE(states.size() == 4 * 6 + 3 * 5);
        for (const Record& saved : states) {
            Training resumed(precision);
            Record state;
            unpack(pack(saved), state);  // as a checkpoint holds it
            resumed.trainer.restore(state);
            resumed.finish();
            CHECK(resumed.trainer.save().checksum() == unbroken.trainer.save().checksum());
        }
    }
}

TEST_CASE("a step allocates nothing") {
    Training training(Precision::bfloat16);
    training.trainer.step();
    const Index before = allocations();
    for (int step = 0; step < 4; ++step) training.trainer.step();
    const Index after = allocations();
    CHECK(after == before);
}

TEST_CASE("divergence is a NumericalError, and the parameters stay finite") {
    Training training(Precision::float32, 1e12);
    CHECK_THROWS_AS(training.finish(), NumericalError);
    CHECK(std::ranges::all_of(training.model.parameters.values(),
                              [](float value) { return std::isfinite(value); }));
}

TEST_CASE("early stopping goes back to the epoch with the least validation loss") {
    const Table table =
        table_from(normal_matrix<double>(24, 19, 0));  // noise, which can only be memorised
    vae::Model model = model_for(table, {3, std::vector<Index>{64}, family("gaussian")});

    Progress silent;
    vae::Trainer trainer(model, table.values, first_rows_train(12, 24),
                         {{"only", {{vae::reconstruction_term()}}, 500, 12, 0.01, 5}},
                         Precision::float32, 0, silent);
    std::vector<Array> after_epoch;
    while (!trainer.done()) {
        trainer.step();
        after_epoch.push_back(Array::of(model.parameters.values()));
    }
    const auto losses = trainer.trace().series.at("validation_loss");
    const Index best = std::ranges::min_element(losses) - losses.begin();
    CHECK(std::ssize(losses) == best + 1 + 5);
    CHECK(trainer.trace().kept_epoch == best + 1);
    CHECK(distance(after_epoch.back(), after_epoch[best]) == 0);
}

}  // namespace latent::test
