#include "elbo/row_terms.hpp"

#include <array>
#include <cmath>

#include "base/phases.hpp"
#include "math/eigen.hpp"
#include "math/exact_sums.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

namespace latent::elbo {
namespace {

constexpr Index batch_draws = 512;

/// The mean of independent samples, with its standard error.
Estimate mean_of(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    const double mean = as_eigen(values).mean();
    const double squares = (as_eigen(values).array() - mean).square().sum();
    return {mean, std::sqrt(squares / std::max(count - 1, 1.0) / count)};
}

/// Monte Carlo and importance-sampling estimates for rows, from `draws` samples of q(z|x) for each.
class RowSampler {
public:
    RowSampler(const PosteriorSet& posteriors, const Decoder* decoder, Index draws, Index seed,
               std::string_view purpose)
        : posteriors_(posteriors),
          decoder_(decoder),
          draws_(draws),
          seed_(seed),
          purpose_(purpose) {}

    /// The terms of the `rows`, whose `values` the decoder needs.
    std::vector<RowTerms> run(std::span<const Index> rows, const Array& values) const {
        std::vector<RowTerms> terms(rows.size());
        parallel_for(divide_up(std::ssize(rows), task_rows()), [&](Index task) {
            const Index first = task * task_rows();
            const auto part = rows.subspan(first, std::min(task_rows(), std::ssize(rows) - first));
            Matrix<double> log_px(std::ssize(part), draws_);
            Matrix<double> log_ratios(std::ssize(part), draws_);
            for (Index at = 0; at < draws_; at += batch_draws)
                sample(part, values.row_range(first, log_px.rows()), at,
                       std::min(batch_draws, draws_ - at), log_px, log_ratios);
            for (Index i = 0; i < log_px.rows(); ++i)
                terms[first + i] = summarise_row(part[i], log_px.row(i), log_ratios.row(i));
        });
        return terms;
    }

    /// Passes the position and terms of this rank's share of `values` to `collect`. `row_at` maps a
    /// position to its row number.
    void run(const RowSource& values, Callback<Index(Index)> row_at,
             Callback<void(Index, const RowTerms&)> collect, Progress& progress) const {
        const IndexRange own = values.is_sharded() ? own_rows(values) : ranks::share(values.rows());
        for_each_block(
            values, own, 8 * task_rows() * thread_count(), [&](Index first, const Array& block) {
                progress.advance(
                    static_cast<double>(first - own.first) / static_cast<double>(own.count),
                    purpose_);
                std::vector<Index> rows(block.rows());
                for (Index i = 0; i < block.rows(); ++i) rows[i] = row_at(first + i);
                for (const RowTerms& terms : run(rows, block)) collect(first++, terms);
            });
    }

private:
    Index task_rows() const { return std::max<Index>(batch_draws / draws_, 1); }

    /// Sets log p(x|z) and log q(z|x) − log p(z) for `count` draws of each row, from draw `at` on.
    void sample(std::span<const Index> rows, const Array& values, Index at, Index count,
                Matrix<double>& log_px, Matrix<double>& log_ratios) const {
        Matrix<float> z(std::ssize(rows) * count, posteriors_.latent_spec.units());
        std::vector<double> log_q(posteriors_.latent_spec.variables.size());
        for (Index s = 0; s < z.rows(); ++s) {
            posteriors_.draw(rows[s / count],
                             Random(seed_, purpose_, at + s % count, rows[s / count]), z.row(s),
                             log_q);
            log_ratios(s / count, at + s % count) = as_eigen(log_q).sum();
        }
        const auto prior = posteriors_.log_prior(z);
        for (Index s = 0; s < z.rows(); ++s) log_ratios(s / count, at + s % count) -= prior[s];
        if (!decoder_) return;

        const vae::Model& model = decoder_->model;
        thread_local nn::Activations activations;
        const vae::Decoder& decoder = model.decoder.value();
        const auto decoded =
            decoder.network.forward(model.parameters, z, activations, Precision::float32);
        vae::Minibatch batch;
        batch.reshape(1, model.schema.width());
        for (Index i = 0; i < std::ssize(rows); ++i) {
            decoder.read_targets(values, i, batch, {0, 1}, false);
            for (Index k = 0; k < count; ++k)
                log_px(i, at + k) = decoder.log_jacobian - decoder.loss(model.parameters, batch, 0,
                                                                        decoded.row(i * count + k));
        }
    }

    RowTerms summarise_row(Index row, std::span<const double> log_px,
                           std::span<const double> log_ratios) const {
        std::vector<double> log_weights(draws_);
        std::ranges::transform(log_px, log_ratios, log_weights.begin(), std::minus());
        RowTerms terms{mean_of(log_ratios), mean_of(log_px), mean_of(log_weights)};
        if (posteriors_.is_standard()) {
            terms.kl = {posteriors_.standard_kl({row, 1}, {0, posteriors_.latent_spec.units()})};
            terms.elbo = {terms.reconstruction.value - terms.kl.value, terms.reconstruction.error};
        }
        const double largest = std::ranges::max(log_weights);
        const Eigen::ArrayXd weights = (as_eigen(log_weights).array() - largest).exp();
        const double sum = weights.sum();
        const double squares = weights.square().sum();
        const auto count = static_cast<double>(draws_);
        terms.effective_samples.value = sum * sum / squares;
        terms.log_likelihood = {largest + std::log(sum / count),
                                std::sqrt(std::max(squares / sum / sum - 1 / count, 0.0))};
        return terms;
    }

    const PosteriorSet& posteriors_;
    const Decoder* decoder_;
    Index draws_;
    Index seed_;
    std::string_view purpose_;
};

/// The mean of each term over rows whose errors are independent.
class TermMeans {
public:
    void add(const RowTerms& row) {
        for (Index at = 0; const auto term : terms) {
            sums_.add(at++, (row.*term).value);
            sums_.add(at++, (row.*term).error * (row.*term).error);
        }
    }

    /// Collective: sums over all ranks.
    RowTerms over(Index rows) {
        sums_.add_other_ranks();
        RowTerms means;
        for (Index at = 0; const auto term : terms) {
            means.*term = {sums_[at] / static_cast<double>(rows),
                           std::sqrt(sums_[at + 1]) / static_cast<double>(rows)};
            at += 2;
        }
        return means;
    }

private:
    static constexpr std::array terms{&RowTerms::kl, &RowTerms::reconstruction, &RowTerms::elbo};

    ExactSums sums_{2 * terms.size()};
};

}  // namespace

RowTerms measure_rows(const PosteriorSet& posteriors, const Decoder* decoder,
                      const Options& options, Progress& progress) {
    const IndexRange units{0, posteriors.latent_spec.units()};
    if (!decoder && posteriors.is_standard())
        return {{posteriors.standard_kl({0, posteriors.rows()}, units)}};
    // The log-likelihood is the ELBO of all rows, plus the variational gap log p(x) − ELBO on a
    // subset: the gap varies far less between rows.
    const auto rows = Random(options.seed, "importance rows")
                          .subset(posteriors.rows(), decoder ? options.importance_rows : 0);
    const Rows values =
        decoder ? decoder->rows : rows_of(Array(Type::uint8, {posteriors.rows(), 0}));
    Phases phases(progress);
    std::vector<RowTerms> subset;
    RowSampler(posteriors, decoder, options.importance_samples, options.seed,
               "weighing importance samples")
        .run(
            *with_rows(values, rows), [&](Index i) { return rows[i]; },
            [&](Index /*i*/, const RowTerms& terms) { subset.push_back(terms); }, phases.next(0.5));
    subset = ranks::all_gather(std::move(subset));

    // Ten times the samples of q(z), for a precise control variate; two give a row its variance.
    const Index draws = std::max<Index>(divide_up(10 * options.samples, posteriors.rows()), 2);
    TermMeans means;
    std::vector<double> gaps;
    const auto collect = [&](Index row, const RowTerms& own) {
        const auto found = std::ranges::lower_bound(rows, row);
        if (found == rows.end() || *found != row) return means.add(own);
        const RowTerms& importance = subset[found - rows.begin()];
        const RowTerms& better = options.importance_samples > draws ? importance : own;
        means.add(better);
        gaps.push_back(importance.log_likelihood.value - better.elbo.value);
    };
    RowSampler(posteriors, decoder, draws, options.seed, "drawing codes")
        .run(
            *values, [](Index row) { return row; }, collect, phases.next(1));
    RowTerms terms = means.over(posteriors.rows());
    if (!decoder) return {terms.kl};

    std::vector<double> sample_sizes;
    double squared_errors = 0;
    for (const RowTerms& each : subset) {
        sample_sizes.push_back(each.effective_samples.value);
        squared_errors += each.log_likelihood.error * each.log_likelihood.error;
    }
    const Estimate gap = mean_of(ranks::all_gather(gaps));
    const double covered =
        static_cast<double>(rows.size()) / static_cast<double>(posteriors.rows());
    // The error between rows vanishes as the subset grows to all of them.
    const auto blend = [&](double if_few, double if_all) {
        return std::sqrt(std::lerp(if_few * if_few, if_all * if_all, covered));
    };
    const double own_error = std::sqrt(squared_errors) / static_cast<double>(subset.size());
    terms.log_likelihood = {terms.elbo.value + gap.value,
                            blend(std::hypot(gap.error, terms.elbo.error), own_error)};
    terms.identifiability = {terms.kl.value - gap.value,
                             blend(std::hypot(gap.error, terms.kl.error),
                                   std::hypot(own_error, terms.reconstruction.error))};
    terms.effective_samples = mean_of(sample_sizes);
    return terms;
}

}  // namespace latent::elbo
