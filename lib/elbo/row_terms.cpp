#include "elbo/row_terms.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "base/phases.hpp"
#include "math/exact_sums.hpp"
#include "parallel/parallel_for.hpp"
#include "table/views.hpp"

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
    RowSampler(const PosteriorSet& posterior_set, const Decoder* decoder, Index draws, Index seed,
               std::string_view purpose)
        : posterior_set_(posterior_set),
          decoder_(decoder),
          draws_(draws),
          seed_(seed),
          purpose_(purpose) {}

    /// The terms of the `rows`, whose `values` the decoder needs.
    std::vector<RowTerms> run(std::span<const Index> rows, const Array& values) const {
        std::vector<RowTerms> terms(rows.size());
        parallel_for(divide_up(std::ssize(rows), task_rows()), [&](Index task) {
            const Index first = task * task_rows();
            const auto some = rows.subspan(first, std::min(task_rows(), std::ssize(rows) - first));
            Matrix<double> fits(std::ssize(some), draws_);
            Matrix<double> ratios(std::ssize(some), draws_);
            for (Index at = 0; at < draws_; at += draws_at_once)
                sample(some, values.row_range(first, fits.rows()), at,
                       std::min(draws_at_once, draws_ - at), fits, ratios);
            for (Index i = 0; i < fits.rows(); ++i)
                terms[first + i] = summarise_row(some[i], fits.row(i), ratios.row(i));
        });
        return terms;
    }

    /// Calls `keep` with the position and the terms of this rank's share of the rows in `values`.
    /// `row_at` gives their numbers.
    void run(const RowSource& values, Callback<Index(Index)> row_at,
             Callback<void(Index, const RowTerms&)> keep, Progress& progress) const {
        const IndexRange own = values.is_divided() ? own_rows(values) : ranks::share(values.rows());
        for_each_block(
            values, own, 8 * task_rows() * thread_count(), [&](Index first, const Array& block) {
                progress.advance(
                    static_cast<double>(first - own.first) / static_cast<double>(own.count),
                    purpose_);
                std::vector<Index> rows(block.rows());
                for (Index i = 0; i < block.rows(); ++i) rows[i] = row_at(first + i);
                for (const RowTerms& terms : run(rows, block)) keep(first++, terms);
            });
    }

private:
    Index task_rows() const { return std::max<Index>(draws_at_once / draws_, 1); }

    /// Sets log p(x|z) and log q(z|x) − log p(z) for `count` draws of each row, from draw `at` on.
    void sample(std::span<const Index> rows, const Array& values, Index at, Index count,
                Matrix<double>& fits, Matrix<double>& ratios) const {
        Matrix<float> z(std::ssize(rows) * count, posterior_set_.latent_spec.units());
        std::vector<double> own(posterior_set_.latent_spec.variables.size());
        for (Index s = 0; s < z.rows(); ++s) {
            posterior_set_.draw(rows[s / count],
                                Random(seed_, purpose_, at + s % count, rows[s / count]), z.row(s),
                                own);
            ratios(s / count, at + s % count) = std::reduce(own.begin(), own.end());
        }
        const auto prior = posterior_set_.log_joint_prior(z);
        for (Index s = 0; s < z.rows(); ++s) ratios(s / count, at + s % count) -= prior[s];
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
                fits(i, at + k) = decoder.log_jacobian - decoder.loss(model.parameters, batch, 0,
                                                                      decoded.row(i * count + k));
        }
    }

    RowTerms summarise_row(Index row, std::span<const double> fits,
                           std::span<const double> ratios) const {
        std::vector<double> log_weights(draws_);
        std::ranges::transform(fits, ratios, log_weights.begin(), std::minus());
        RowTerms terms{mean_of(ratios), mean_of(fits), mean_of(log_weights)};
        if (posterior_set_.is_standard()) {
            terms.kl = {};
            for (const auto& variable : posterior_set_.latent_spec.variables)
                terms.kl.value += posterior_set_.standard_kl(row, variable);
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

    const PosteriorSet& posterior_set_;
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

    /// Once all ranks have added theirs.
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

RowTerms measure_rows(const PosteriorSet& posterior_set, const Decoder* decoder,
                      const Options& options, Progress& progress) {
    if (!decoder && posterior_set.is_standard()) {
        double total = 0;
        for (Index row = 0; row < posterior_set.rows(); ++row) {
            for (const auto& variable : posterior_set.latent_spec.variables)
                total += posterior_set.standard_kl(row, variable);
        }
        return {{total / static_cast<double>(posterior_set.rows())}};
    }
    // The likelihood is the ELBO of all rows, plus the gap on some: that varies far less from row
    // to row.
    const auto rows = Random(options.seed, "importance rows")
                          .subset(posterior_set.rows(), decoder ? options.importance_rows : 0);
    const Rows values =
        decoder ? decoder->rows : rows_of(Array(Type::uint8, {posterior_set.rows(), 0}));
    Phases phases(progress);
    std::vector<RowTerms> some;
    RowSampler(posterior_set, decoder, options.importance_samples, options.seed,
               "weighing importance samples")
        .run(
            *with_rows(values, rows), [&](Index i) { return rows[i]; },
            [&](Index /*i*/, const RowTerms& terms) { some.push_back(terms); }, phases.next(0.5));
    some = ranks::all_gather(std::move(some));

    const Index draws = std::max<Index>(divide_up(10 * options.samples, posterior_set.rows()), 2);
    TermMeans means;
    std::vector<double> gaps;
    const auto keep = [&](Index row, const RowTerms& own) {
        const auto found = std::ranges::lower_bound(rows, row);
        if (found == rows.end() || *found != row) return means.add(own);
        const RowTerms& weighed = some[found - rows.begin()];
        const RowTerms& better = options.importance_samples > draws ? weighed : own;
        means.add(better);
        gaps.push_back(weighed.log_likelihood.value - better.elbo.value);
    };
    RowSampler(posterior_set, decoder, draws, options.seed, "drawing codes")
        .run(
            *values, [](Index row) { return row; }, keep, phases.next(1));
    RowTerms terms = means.over(posterior_set.rows());
    if (!decoder) return {terms.kl};

    std::vector<double> sizes;
    double squared_errors = 0;
    for (const RowTerms& each : some) {
        sizes.push_back(each.effective_samples.value);
        squared_errors += each.log_likelihood.error * each.log_likelihood.error;
    }
    const Estimate gap = mean_of(ranks::all_gather(gaps));
    const double covered =
        static_cast<double>(rows.size()) / static_cast<double>(posterior_set.rows());
    const auto blend = [&](double if_few, double if_all) {
        return std::sqrt(std::lerp(if_few * if_few, if_all * if_all, covered));
    };
    const double own_error = std::sqrt(squared_errors) / static_cast<double>(some.size());
    terms.log_likelihood = {terms.elbo.value + gap.value,
                            blend(std::hypot(gap.error, terms.elbo.error), own_error)};
    terms.identifiability = {terms.kl.value - gap.value,
                             blend(std::hypot(gap.error, terms.kl.error),
                                   std::hypot(own_error, terms.reconstruction.error))};
    terms.effective_samples = mean_of(sizes);
    return terms;
}

}  // namespace latent::elbo
