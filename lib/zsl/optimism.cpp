#include "zsl/optimism.hpp"

#include "density/mixture_prior.hpp"
#include "preprocess/row_hashes.hpp"
#include "vae/inference.hpp"

namespace latent::zsl {
namespace {

constexpr Index rows_per_held_out_row = 10;  // the refit must be nearly as good
constexpr Index most_scored_rows = 2048;

/// Every class keeps two rows, for a variance.
std::vector<bool> choose_held_out(const std::vector<Index>& labels, std::vector<Index> class_rows,
                                  Index seed) {
    const Index rows = std::ssize(labels);
    const Index count = std::min(divide_up(rows, rows_per_held_out_row), most_scored_rows);
    std::vector<bool> held_out(rows);
    for (const Index row : Random(seed, "refit").stratified(rows, count))
        held_out[row] = --class_rows[labels[row]] >= 2;
    return held_out;
}

std::vector<double> elbos(const vae::Model& model, const Prior& prior, const Array& rows) {
    const vae::Encoded codes = vae::encode(model, rows, true);
    Matrix<float> joint(rows.rows(), prior.classes.size());
    density::MixturePrior(prior.mixture()).log_joint({codes.mean, codes.log_variance}, joint);
    std::vector<double> result = codes.reconstruction;
    for (Index i = 0; i < joint.rows(); ++i) result[i] += density::softmax(joint.row(i));
    return result;
}

}  // namespace

void measure_optimism(const Examples& examples, const Fit& fit, const Prior& prior,
                      const Options& options, Index most_rows, Record& stage) {
    const Rows& all = examples.table.values;
    auto mask = choose_held_out(examples.labels, prior.rows, options.seed);
    const HeldOutRows held_out{all->rows(), RowSet(mask).list()};
    mask.flip();
    const RowSet rest(mask);
    const Table table{with_rows(all, rest), examples.table.schema};
    if (held_out.rows.empty() || distinct_rows(*table.values, 2).size() < 2) return;

    const auto labels = take(examples.labels, rest.list());
    const auto seen = prior.seen_classes();
    const ClassCrossValidation cv(table, numbered_among(seen, labels),
                                  take(prior.classes.attributes, seen), most_rows, options.seed);
    const vae::Model refit = refit_linear(cv, fit, options);
    Prior refit_prior = prior;
    refit_prior.statistics = {prior.classes.size(), refit.posterior.units()};
    add_code_statistics(refit, *table.values, labels, refit_prior.statistics);
    refit_prior.predict_gaussians();

    const auto gains = [&](std::span<const Index> rows) {
        const Array values = gathered(*all, rows);
        auto result = elbos(fit.model, prior, values);
        std::ranges::transform(result, elbos(refit, refit_prior, values), result.begin(),
                               std::minus());
        return result;
    };
    // What the model also gains on rows that both have learnt is no optimism.
    auto shared = gains(rest.at(Random(0, "shared").stratified(rest.size(), most_scored_rows)));
    const auto median = shared.begin() + std::ssize(shared) / 2;
    std::ranges::nth_element(shared, median);
    Optimism optimism;
    for (Index i = 0; const double gain : gains(held_out.rows))
        optimism.by_row[held_out.rows[i++]] = gain - *median;
    held_out.save(stage);
    optimism.save(stage);
}

}  // namespace latent::zsl
