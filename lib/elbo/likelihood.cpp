#include "elbo/likelihood.hpp"

#include <cmath>
#include <numeric>

#include "base/threads.hpp"
#include "table/selection.hpp"

namespace latent::elbo {
namespace {

constexpr Index draws_at_once = 512;

/// The mean of independent draws.
Estimate mean_of(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end()) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return {mean, std::sqrt(squares / std::max(count - 1, 1.0) / count)};
}

/// Estimates for some rows, from the same number of draws for each.
class RowSampler {
public:
    RowSampler(const Subject& subject, const Decoder* decoder, Index draws, Index seed,
               std::string_view purpose)
        : subject_(subject), decoder_(decoder), draws_(draws), seed_(seed), purpose_(purpose) {}

    /// Calls `keep`, from several threads, with the position of each of the `rows` and its terms.
    void run(std::span<const Index> rows, Callback<void(Index, const RowTerms&)> keep,
             Progress& progress) const {
        const Index step = std::max<Index>(draws_at_once / draws_, 1);
        const Index tasks = divide_up(std::ssize(rows), step);
        for (Index done = 0, round = 16 * Index{thread_count()}; done < tasks; done += round) {
            progress.advance(static_cast<double>(done) / static_cast<double>(tasks), purpose_);
            parallel_for(std::min(round, tasks - done), [&](Index task) {
                const Index first = (done + task) * step;
                const auto some = rows.subspan(first, std::min(step, std::ssize(rows) - first));
                Matrix<double> fits(std::ssize(some), draws_);
                Matrix<double> ratios(std::ssize(some), draws_);
                for (Index at = 0; at < draws_; at += draws_at_once)
                    sample(some, at, std::min(draws_at_once, draws_ - at), fits, ratios);
                for (Index i = 0; i < fits.rows(); ++i)
                    keep(first + i, summarise_row(some[i], fits.row(i), ratios.row(i)));
            });
        }
    }

private:
    /// Sets log p(x|z) and log q(z|x) − log p(z) for `count` draws of each row, from draw `at` on.
    void sample(std::span<const Index> rows, Index at, Index count, Matrix<double>& fits,
                Matrix<double>& ratios) const {
        Matrix<float> z(std::ssize(rows) * count, subject_.layout.units());
        std::vector<double> own(subject_.layout.variables.size());
        for (Index s = 0; s < z.rows(); ++s) {
            subject_.draw(rows[s / count], Random(seed_, purpose_, at + s % count, rows[s / count]),
                          z.row(s), own);
            ratios(s / count, at + s % count) = std::reduce(own.begin(), own.end());
        }
        const auto prior = subject_.log_prior(z).joint;
        for (Index s = 0; s < z.rows(); ++s) ratios(s / count, at + s % count) -= prior[s];
        if (!decoder_) return;

        const vae::Model& model = decoder_->model;
        thread_local nn::Activations activations;
        const auto outputs =
            model.decoder.forward(model.parameters, z, activations, Precision::float32);
        const double log_jacobian = model.likelihood->log_jacobian();
        Matrix<float> target(1, model.schema.width());
        std::vector<float> losses(count);
        for (Index i = 0; i < std::ssize(rows); ++i) {
            model.likelihood->scaling.apply(decoder_->rows, rows[i], target, false);
            model.likelihood->evaluate(model.parameters, outputs.row_range(i * count, count),
                                       {&target(0, 0), count, target.columns(), 0}, losses, 0, {});
            for (Index k = 0; k < count; ++k) fits(i, at + k) = log_jacobian - losses[k];
        }
    }

    RowTerms summarise_row(Index row, std::span<const double> fits,
                           std::span<const double> ratios) const {
        std::vector<double> log_weights(draws_);
        std::ranges::transform(fits, ratios, log_weights.begin(), std::minus());
        RowTerms terms{mean_of(ratios), mean_of(fits), mean_of(log_weights)};
        if (subject_.is_standard()) {
            terms.kl = {};
            for (const auto& variable : subject_.layout.variables)
                terms.kl.value += subject_.standard_kl(row, variable);
            terms.elbo = {terms.reconstruction.value - terms.kl.value, terms.reconstruction.error};
        }
        const double most = std::ranges::max(log_weights);
        double sum = 0;
        double squares = 0;
        for (const double log_weight : log_weights) {
            sum += std::exp(log_weight - most);
            squares += std::exp(2 * (log_weight - most));
        }
        const auto count = static_cast<double>(draws_);
        terms.effective_samples.value = sum * sum / squares;
        terms.log_likelihood = {most + std::log(sum / count),
                                std::sqrt(std::max(squares / sum / sum - 1 / count, 0.0))};
        return terms;
    }

    const Subject& subject_;
    const Decoder* decoder_;
    Index draws_;
    Index seed_;
    std::string_view purpose_;
};

/// The mean over all rows, whose errors are independent.
Estimate mean_over(std::span<const RowTerms> rows, Estimate RowTerms::*term) {
    Estimate total;
    for (const RowTerms& row : rows) {
        total.value += (row.*term).value;
        total.error += (row.*term).error * (row.*term).error;
    }
    const auto count = static_cast<double>(rows.size());
    return {total.value / count, std::sqrt(total.error) / count};
}

}  // namespace

RowTerms measure_rows(const Subject& subject, const Decoder* decoder, const Options& options,
                      Progress& progress) {
    if (!decoder && subject.is_standard()) {
        double total = 0;
        for (Index row = 0; row < subject.rows(); ++row) {
            for (const auto& variable : subject.layout.variables)
                total += subject.standard_kl(row, variable);
        }
        return {{total / static_cast<double>(subject.rows())}};
    }
    std::vector<RowTerms> all(subject.rows());
    const Index draws = std::max<Index>(divide_up(10 * options.samples, subject.rows()), 2);
    RowSampler(subject, decoder, draws, options.seed, "drawing codes")
        .run(
            first_indices(subject.rows()),
            [&](Index row, const RowTerms& terms) { all[row] = terms; }, progress);
    if (!decoder) return {mean_over(all, &RowTerms::kl)};

    // The likelihood is the ELBO of all rows, plus the gap on some: that varies far less from row
    // to row.
    const auto rows =
        Random(options.seed, "importance rows").subset(subject.rows(), options.importance_rows);
    std::vector<RowTerms> some(rows.size());
    RowSampler(subject, decoder, options.importance_samples, options.seed,
               "weighing importance samples")
        .run(
            rows, [&](Index i, const RowTerms& terms) { some[i] = terms; }, progress);
    std::vector<double> gaps;
    std::vector<double> sizes;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (options.importance_samples > draws) all[rows[i]] = some[i];
        gaps.push_back(some[i].log_likelihood.value - all[rows[i]].elbo.value);
        sizes.push_back(some[i].effective_samples.value);
    }
    RowTerms terms{mean_over(all, &RowTerms::kl), mean_over(all, &RowTerms::reconstruction),
                   mean_over(all, &RowTerms::elbo)};
    const Estimate gap = mean_of(gaps);
    const double covered = static_cast<double>(rows.size()) / static_cast<double>(all.size());
    const auto blend = [&](double if_few, double if_all) {
        return std::sqrt(std::lerp(if_few * if_few, if_all * if_all, covered));
    };
    const double own_error = mean_over(some, &RowTerms::log_likelihood).error;
    terms.log_likelihood = {terms.elbo.value + gap.value,
                            blend(std::hypot(gap.error, terms.elbo.error), own_error)};
    terms.identifiability = {terms.kl.value - gap.value,
                             blend(std::hypot(gap.error, terms.kl.error),
                                   std::hypot(own_error, terms.reconstruction.error))};
    terms.effective_samples = mean_of(sizes);
    return terms;
}

}  // namespace latent::elbo
