#include "zsl/validation/optimism.hpp"

#include "density/mixture_prior.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/views.hpp"
#include "vae/inference.hpp"

namespace latent::zsl {
namespace {

constexpr Index rows_per_held_out_row = 10;  // the refit must be nearly as good
constexpr Index most_scored_rows = 2048;

/// Among the first `rows`. Every class keeps two rows, for a variance.
std::vector<Index> choose_held_out(const Examples& examples, Index rows, Index classes,
                                   Index seed) {
    const Index count = std::min(divide_up(rows, rows_per_held_out_row), most_scored_rows);
    auto sizes = examples.class_sizes(classes);
    std::vector<Index> held_out;
    for (const Index row : Random(seed, "refit").stratified(rows, count)) {
        const Index label = examples.labels[row];
        if (label == no_label || --sizes[label] >= 2) held_out.push_back(row);
    }
    return held_out;
}

std::vector<double> elbos(const Model& model, const Array& rows) {
    const vae::Encoded codes = vae::encode(model.vae, rows, true);
    auto result = density::MixturePrior(model.prior.mixture()).assign(codes.posteriors()).kl;
    std::ranges::transform(codes.reconstruction, result, result.begin(), std::minus());
    return result;
}

}  // namespace

void measure_optimism(const Examples& examples, Index input_rows, const Model& model,
                      Callback<Model(const Examples&)> refit, Index seed, Record& stage) {
    const Rows& all = examples.table.values;
    const HeldOutRows held_out{
        input_rows, choose_held_out(examples, input_rows, model.prior.classes.size(), seed)};
    Examples others = examples;
    for (const Index row : held_out.rows) others.labels[row] = no_label;
    const RowSet rest(all->rows(), others.row_numbers(true));
    if (held_out.rows.empty() || distinct_rows(*with_rows(all, rest), 2).size() < 2) return;
    const Model refitted = refit(others);

    const Array values = gathered(*all, held_out.rows);
    const auto learnt = elbos(model, values);
    const auto fresh = elbos(refitted, values);
    Optimism optimism;
    for (std::size_t i = 0; i < learnt.size(); ++i)
        optimism.by_row[held_out.rows[i]] = learnt[i] - fresh[i];
    held_out.save(stage);
    optimism.save(stage);
}

}  // namespace latent::zsl
