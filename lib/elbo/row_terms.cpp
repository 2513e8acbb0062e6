#include "elbo/row_terms.hpp"

#include <array>
#include <cmath>
#include <functional>

#include "base/phases.hpp"
#include "math/eigen.hpp"
#include "math/exact_sums.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent::elbo {
namespace {

constexpr Index batch_draws = 512;

/// The estimates for one row.
struct RowTerms {
    Estimate kl;
    Estimate reconstruction;
    Estimate elbo;
    Estimate log_likelihood{};
    double effective_samples = 0;
};

/// Monte Carlo and importance-sampling estimates for rows, from `draws` samples of q(z|x) for each.
struct RowSampler {
    /// Passes the position and terms of this rank's share of `values` to `collect`. `row_at` maps a
    /// position to its row number.
    void run(const RowSource& values, Callback<Index(Index)> row_at,
             Callback<void(Index, const RowTerms&)> collect, Progress& progress) const {
        const Index task_rows = std::max<Index>(batch_draws / draws, 1);
        const IndexRange own = values.is_sharded() ? own_rows(values) : ranks::share(values.rows());
        const auto run_block = [&](Index first, const Array& block) {
            progress.advance(
                static_cast<double>(first - own.first) / static_cast<double>(own.count), purpose);
            std::vector<RowTerms> terms(block.rows());
            parallel_for(divide_up(block.rows(), task_rows), [&](Index task) {
                const Index start = task * task_rows;
                const Index count = std::min(task_rows, block.rows() - start);
                std::vector<Index> rows(count);
                for (Index i = 0; i < count; ++i) rows[i] = row_at(first + start + i);
                Matrix<double> log_px(count, draws);
                Matrix<double> log_ratios(count, draws);
                for (Index at = 0; at < draws; at += batch_draws)
                    sample(rows, block.row_range(start, count), at, log_px, log_ratios);
                for (Index i = 0; i < count; ++i)
                    terms[start + i] = summarise_row(rows[i], log_px.row(i), log_ratios.row(i));
            });
            for (const RowTerms& each : terms) collect(first++, each);
        };
        for_each_block(values, own, 8 * task_rows * thread_count(), run_block);
    }

    /// Sets log p(x|z) and log q(z|x) − log p(z) for each row's batch of draws from `at` on.
    void sample(std::span<const Index> rows, const Array& values, Index at, Matrix<double>& log_px,
                Matrix<double>& log_ratios) const {
        const Index count = std::min(batch_draws, draws - at);
        Matrix<float> z(std::ssize(rows) * count, posteriors.latent_spec.units());
        std::vector<double> log_q(posteriors.latent_spec.variables.size());
        for (Index s = 0; s < z.rows(); ++s) {
            posteriors.draw(rows[s / count], Random(seed, purpose, at + s % count, rows[s / count]),
                            z.row(s), log_q);
            log_ratios(s / count, at + s % count) = as_eigen(log_q).sum();
        }
        const auto prior = posteriors.log_prior(z);
        for (Index s = 0; s < z.rows(); ++s) log_ratios(s / count, at + s % count) -= prior[s];
        if (!decoder) return;

        const vae::Model& model = decoder->model;
        vae::Minibatch batch;
        batch.reshape(values.rows(), model.widths());
        model.read_targets(values, 0, batch, {0, values.rows()}, false);
        Matrix<float> design(z.rows(), batch.design.columns);
        for (Index s = 0; s < z.rows(); ++s)
            std::ranges::copy(batch.design.row(s / count), design.row(s).begin());
        thread_local vae::Decoder::Activations activations;
        const auto decoded =
            model.decoder.value().forward(model.parameters, z, design, activations);
        for (Index i = 0; i < std::ssize(rows); ++i) {
            for (Index k = 0; k < count; ++k)
                log_px(i, at + k) =
                    batch.log_jacobians[i] -
                    model.decoder->loss(model.parameters, batch, i, decoded.row(i * count + k));
        }
    }

    RowTerms summarise_row(Index row, std::span<const double> log_px,
                           std::span<const double> log_ratios) const {
        std::vector<double> log_weights(draws);
        std::ranges::transform(log_px, log_ratios, log_weights.begin(), std::minus());
        RowTerms terms{mean_of(log_ratios), mean_of(log_px), mean_of(log_weights)};
        if (posteriors.is_standard()) {
            terms.kl = {posteriors.standard_kl({row, 1}, {0, posteriors.latent_spec.units()})};
            terms.elbo = {terms.reconstruction.value - terms.kl.value, terms.reconstruction.error};
        }
        const double largest = std::ranges::max(log_weights);
        const Eigen::ArrayXd weights = (as_eigen(log_weights).array() - largest).exp();
        const double sum = weights.sum();
        const double squares = weights.square().sum();
        const auto count = static_cast<double>(draws);
        terms.effective_samples = sum * sum / squares;
        terms.log_likelihood = {largest + std::log(sum / count),
                                std::sqrt(std::max(squares / sum / sum - 1 / count, 0.0))};
        return terms;
    }

    const PosteriorSet& posteriors;
    const Decoder* decoder;
    Index draws;
    Index seed;
    std::string_view purpose;
};

/// Pseudo-values of log p(x), whose variational gap is known only for a `subset` of the rows. Their
/// mean is the mean ELBO plus the mean gap, and their variance over N is the variance of that sum
/// when both the rows and the subset are random (two-phase sampling).
std::vector<double> log_likelihood_values(std::vector<double> elbos, std::span<const Index> subset,
                                          std::span<const double> gaps) {
    const double mean_gap = mean_of(gaps).value;
    const double weight = static_cast<double>(elbos.size()) / static_cast<double>(subset.size());
    for (double& value : elbos) value += mean_gap;
    for (Index i = 0; i < std::ssize(subset); ++i)
        elbos[subset[i]] += weight * (gaps[i] - mean_gap);
    return elbos;
}

}  // namespace

Estimate mean_of(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    const double mean = as_eigen(values).mean();
    const double squares = (as_eigen(values).array() - mean).square().sum();
    return {mean, std::sqrt(squares / std::max(count - 1, 1.0) / count)};
}

std::vector<double> difference(std::vector<double> values, std::span<const double> subtracted) {
    as_eigen(values) -= as_eigen(subtracted);
    return values;
}

MeasuredRows measure_rows(const PosteriorSet& posteriors, const Decoder* decoder,
                          const Options& options, Progress& progress) {
    MeasuredRows terms;
    if (!decoder && posteriors.is_standard()) {
        for (Index i = 0; i < posteriors.rows(); ++i)
            terms.kl.values.push_back(
                posteriors.standard_kl({i, 1}, {0, posteriors.latent_spec.units()}));
        terms.kl.mean = {mean_of(terms.kl.values).value};
        return terms;
    }
    // The log-likelihood is the ELBO of all rows, plus the variational gap log p(x) − ELBO on a
    // subset: the gap varies far less between rows.
    const auto rows = Random(options.seed, "importance rows")
                          .subset(posteriors.rows(), decoder ? options.importance_rows : 0);
    const Rows values =
        decoder ? decoder->rows : rows_of(Array(Type::uint8, {posteriors.rows(), 0}));
    Phases phases(progress);
    std::vector<RowTerms> subset;
    const RowSampler importance_sampler{posteriors, decoder, options.importance_samples,
                                        options.seed, "weighing importance samples"};
    const auto keep = [&](Index /*i*/, const RowTerms& row) { subset.push_back(row); };
    const auto row_at = [&](Index i) { return rows[i]; };
    importance_sampler.run(*with_rows(values, rows), row_at, keep, phases.next(0.5));
    subset = ranks::all_gather(std::move(subset));

    // Ten times the samples of q(z), for a precise control variate; two give a row its variance.
    const Index draws = std::max<Index>(divide_up(10 * options.samples, posteriors.rows()), 2);
    const std::array averaged{&terms.kl, &terms.reconstruction, &terms.elbo};
    ExactSums variances(averaged.size());
    const auto add = [&](const RowTerms& row) {
        for (Index t = 0; const Estimate& term : {row.kl, row.reconstruction, row.elbo}) {
            averaged[t]->values.push_back(term.value);
            variances.add(t++, term.error * term.error);
        }
    };
    std::vector<double> gaps;
    const auto collect = [&](Index row, const RowTerms& own) {
        const auto found = std::ranges::lower_bound(rows, row);
        if (found == rows.end() || *found != row) return add(own);
        const RowTerms& importance = subset[found - rows.begin()];
        const RowTerms& better = options.importance_samples > draws ? importance : own;
        add(better);
        gaps.push_back(importance.log_likelihood.value - better.elbo.value);
    };
    const RowSampler sampler{posteriors, decoder, draws, options.seed, "drawing codes"};
    sampler.run(*values, std::identity(), collect, phases.next(1));
    variances.add_other_ranks();
    const auto count = static_cast<double>(posteriors.rows());
    for (Index t = 0; auto* term : averaged) {
        term->values = ranks::all_gather(std::move(term->values));
        term->mean = {mean_of(term->values).value, std::sqrt(variances[t++]) / count};
    }
    if (!decoder) return terms;

    std::vector<double> sample_sizes;
    double squared_errors = 0;
    for (const RowTerms& each : subset) {
        sample_sizes.push_back(each.effective_samples);
        squared_errors += each.log_likelihood.error * each.log_likelihood.error;
    }
    gaps = ranks::all_gather(std::move(gaps));
    const Estimate gap = mean_of(gaps);
    const double covered = static_cast<double>(rows.size()) / count;
    // The error between rows vanishes as the subset grows to all of them.
    const auto blend = [&](double if_few, double if_all) {
        return std::sqrt(std::lerp(if_few * if_few, if_all * if_all, covered));
    };
    const double own_error = std::sqrt(squared_errors) / static_cast<double>(subset.size());
    terms.log_likelihood = {{terms.elbo.mean.value + gap.value,
                             blend(std::hypot(gap.error, terms.elbo.mean.error), own_error)},
                            log_likelihood_values(terms.elbo.values, rows, gaps)};
    terms.identifiability = {{terms.kl.mean.value - gap.value,
                              blend(std::hypot(gap.error, terms.kl.mean.error),
                                    std::hypot(own_error, terms.reconstruction.mean.error))},
                             difference(terms.reconstruction.values, terms.log_likelihood.values)};
    terms.effective_samples = mean_of(sample_sizes);
    return terms;
}

}  // namespace latent::elbo
