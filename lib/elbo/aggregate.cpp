#include "elbo/aggregate.hpp"

#include <cmath>
#include <numeric>

#include "math/all_gather.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/summary.hpp"
#include "table/views.hpp"

namespace latent::elbo {
namespace {

/// The moments of a term together with those of a control, whose true mean is known.
class Controlled {
public:
    void add(double value, double control) {
        const double value_step = value - mean_;
        const double control_step = control - control_mean_;
        mean_ += value_step / ++count_;
        control_mean_ += control_step / count_;
        squares_ += value_step * (value - mean_);
        control_squares_ += control_step * (control - control_mean_);
        products_ += value_step * (control - control_mean_);
    }

    /// Takes out the part of the error that goes with the control's. That is linear in the term, so
    /// terms that add up to the control in each sample add up to its true mean.
    Estimate estimate(Estimate control) const {
        const double slope = control_squares_ > 1e-9 * count_ ? products_ / control_squares_ : 0;
        const double variance = std::max(squares_ - slope * products_, 0.0) / (count_ - 2) / count_;
        return {mean_ - slope * (control_mean_ - control.value),
                std::hypot(std::sqrt(variance), slope * control.error)};
    }

    /// The nearest value to `mean` that the control's samples could have had as their true mean.
    double plausible(double mean) const {
        const double reach = 3 * std::sqrt(control_squares_) / count_ + 1e-4;
        return std::clamp(mean, control_mean_ - reach, control_mean_ + reach);
    }

private:
    double count_ = 0;
    double mean_ = 0;
    double control_mean_ = 0;
    double squares_ = 0;
    double control_squares_ = 0;
    double products_ = 0;
};

struct SplitMoments {
    /// From log q(z|x), log q(z) and log p(z).
    void add(double own, double aggregate, double prior, double control) {
        kl.add(own - prior, control);
        information.add(own - aggregate, control);
        marginal.add(aggregate - prior, control);
    }
    KlSplit estimate(Estimate control) const {
        return {kl.estimate(control), information.estimate(control), marginal.estimate(control)};
    }

    Controlled kl;
    Controlled information;
    Controlled marginal;
};

/// Ranks share the points.
density::Marginals shared_aggregate(const PosteriorSet& posterior_set,
                                    const Matrix<float>& points) {
    const IndexRange own = ranks::share(points.rows());
    auto part = posterior_set.log_aggregate(points.view().row_range(own.first, own.count));
    return {ranks::all_gather(std::move(part.joint)), all_gather(std::move(part.groups)),
            all_gather(std::move(part.variables))};
}

double row_sum(const Matrix<double>& matrix, Index row) {
    return std::reduce(matrix.row(row).begin(), matrix.row(row).end());
}

}  // namespace

AggregateTerms measure_aggregate(const PosteriorSet& posterior_set, Estimate kl,
                                 const Options& options, Progress& progress) {
    const density::LatentSpec& latent_spec = posterior_set.latent_spec;
    const Index variables = std::ssize(latent_spec.variables);
    auto order = first_indices(posterior_set.rows());  // the rows take turns
    Random(options.seed, "order").shuffle(order);
    SplitMoments whole;
    Controlled between;
    Controlled within;
    Controlled dimensions;
    std::vector<SplitMoments> each(variables);
    const Index step = std::clamp<Index>((Index{1} << 20) / latent_spec.units(), 256, 16384);
    for (Index first = 0; first < options.samples; first += step) {
        progress.advance(static_cast<double>(first) / static_cast<double>(options.samples),
                         "summing over the posteriors");
        Matrix<float> z(std::min(step, options.samples - first), latent_spec.units());
        Matrix<double> own(z.rows(), variables);
        parallel_for(z.rows(), [&](Index s) {
            posterior_set.draw(order[(first + s) % posterior_set.rows()],
                               Random(options.seed, "aggregate", 0, first + s), z.row(s),
                               own.row(s));
        });
        const auto q = shared_aggregate(posterior_set, z);
        const auto p = posterior_set.log_prior(z);
        for (Index s = 0; s < z.rows(); ++s) {
            const double control = row_sum(own, s) - p.joint[s];
            const double by_groups = row_sum(q.groups, s) - row_sum(p.groups, s);
            const double by_variables = row_sum(q.variables, s) - row_sum(p.variables, s);
            whole.add(row_sum(own, s), q.joint[s], p.joint[s], control);
            between.add(latent_spec.groups.size() > 1 ? q.joint[s] - p.joint[s] - by_groups : 0,
                        control);
            within.add(by_groups - by_variables, control);
            dimensions.add(by_variables, control);
            for (Index v = 0; v < variables; ++v)
                each[v].add(own(s, v), q.variables(s, v), p.variables(s, v), control);
        }
    }

    // KL that the samples know nothing of lies in a few stray rows that were not drawn. Their
    // mutual information is bounded, so it is put down to the marginals, and counted as error too.
    const double missed = kl.value - between.plausible(kl.value);
    kl.value -= missed;
    AggregateTerms terms{
        whole.estimate(kl), between.estimate(kl), within.estimate(kl), dimensions.estimate(kl), {}};
    for (Estimate* term : {&terms.whole.kl, &terms.whole.marginal_kl, &terms.dimension_kl})
        *term = {term->value + missed, std::hypot(term->error, missed)};
    for (Index v = 0; v < variables; ++v) {
        KlSplit& split = terms.variables.emplace_back(each[v].estimate(kl));
        if (!posterior_set.is_standard()) continue;
        split.kl = {};
        for (Index row = 0; row < posterior_set.rows(); ++row)
            split.kl.value += posterior_set.standard_kl(row, latent_spec.variables[v]) /
                              static_cast<double>(posterior_set.rows());
        const Estimate measured = missed == 0 ? split.marginal_kl : split.mutual_information;
        (missed == 0 ? split.mutual_information : split.marginal_kl) = {
            split.kl.value - measured.value, measured.error};
    }
    return terms;
}

Index active_variables(const PosteriorSet& posterior_set) {
    const auto rows = static_cast<double>(posterior_set.rows());
    return std::ranges::count_if(posterior_set.latent_spec.variables, [&](const auto& variable) {
        double variance = 0;
        for (Index j = variable.first; j < variable.first + variable.width(); ++j) {
            double centre = 0;
            for (Index i = 0; i < posterior_set.rows(); ++i)
                centre += posterior_set.mean(i, j) / rows;
            for (Index i = 0; i < posterior_set.rows(); ++i)
                variance += std::pow(posterior_set.mean(i, j) - centre, 2) / rows;
        }
        return variance > 0.01;
    });
}

double row_entropy(const RowSource& rows) {
    auto prints = row_hashes(rows);
    std::ranges::sort(prints);
    double repeats = 0;
    for (auto run = prints.begin(); run != prints.end();) {
        const auto count = std::upper_bound(run, prints.end(), *run) - run;
        repeats += static_cast<double>(count) / static_cast<double>(rows.rows()) * std::log(count);
        run += count;
    }
    return std::log(rows.rows()) - repeats;
}

}  // namespace latent::elbo
