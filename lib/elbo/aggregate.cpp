#include "elbo/aggregate.hpp"

#include <cmath>

#include "math/all_gather.hpp"
#include "math/eigen.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/views.hpp"

namespace latent::elbo {
namespace {

/// Running moments of a term and of a control variate, whose true mean is known.
class ControlVariate {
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

    /// Regresses out the control's error. That is linear in the term, so terms that add up to the
    /// control in each sample add up to its true mean.
    Estimate estimate(Estimate control) const {
        constexpr double least_variance = 1e-9;  // of a control that is not constant
        const double slope =
            control_squares_ > least_variance * count_ ? products_ / control_squares_ : 0;
        const double variance = std::max(squares_ - slope * products_, 0.0) / (count_ - 2) / count_;
        return {mean_ - slope * (control_mean_ - control.value),
                std::hypot(std::sqrt(variance), slope * control.error)};
    }

    /// `mean`, clamped to three standard errors about the control's sample mean.
    double clamp_to_samples(double mean) const {
        constexpr double rounding_error = 1e-4;  // of log densities in float32
        const double margin = 3 * std::sqrt(control_squares_) / count_ + rounding_error;
        return std::clamp(mean, control_mean_ - margin, control_mean_ + margin);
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
    void add(double posterior, double aggregate, double prior, double control) {
        kl.add(posterior - prior, control);
        information.add(posterior - aggregate, control);
        marginal.add(aggregate - prior, control);
    }
    KlSplit estimate(Estimate control) const {
        return {kl.estimate(control), information.estimate(control), marginal.estimate(control)};
    }

    ControlVariate kl;
    ControlVariate information;
    ControlVariate marginal;
};

}  // namespace

AggregateTerms measure_aggregate(const PosteriorSet& posteriors, Estimate kl,
                                 const Options& options, Progress& progress) {
    const density::LatentSpec& spec = posteriors.latent_spec;
    const Index variables = std::ssize(spec.variables);
    auto order = first_indices(posteriors.rows());  // samples are stratified by row
    Random(options.seed, "order").shuffle(order);
    SplitMoments whole;
    ControlVariate between;
    ControlVariate within;
    ControlVariate dimensions;
    std::vector<SplitMoments> per_variable(variables);
    double own_shares = 0;
    density::MarginalDensity aggregate(spec, {posteriors.mean, posteriors.log_variance});
    auto prior = posteriors.prior_density();
    const Index chunk = std::clamp<Index>((Index{1} << 20) / spec.units(), 256, 16384);
    for (Index first = 0; first < options.samples; first += chunk) {
        progress.advance(static_cast<double>(first) / static_cast<double>(options.samples),
                         "evaluating the aggregate posterior");
        Matrix<float> z(std::min(chunk, options.samples - first), spec.units());
        Matrix<double> posterior(z.rows(), variables);
        parallel_for(z.rows(), [&](Index s) {
            posteriors.draw(order[(first + s) % posteriors.rows()],
                            Random(options.seed, "aggregate", 0, first + s), z.row(s),
                            posterior.row(s));
        });
        const IndexRange own = ranks::share(z.rows());
        auto part = aggregate.evaluate(z.view().row_range(own.first, own.count));
        const density::Marginals q{ranks::all_gather(std::move(part.joint)),
                                   all_gather(std::move(part.groups)),
                                   all_gather(std::move(part.variables))};
        const auto p = prior.evaluate(z);
        for (Index s = 0; s < z.rows(); ++s) {
            const auto sum = [s](const Matrix<double>& terms) {
                return as_eigen(terms.row(s)).sum();
            };
            const double control = sum(posterior) - p.joint[s];
            const double by_groups = sum(q.groups) - sum(p.groups);
            const double by_variables = sum(q.variables) - sum(p.variables);
            whole.add(sum(posterior), q.joint[s], p.joint[s], control);
            between.add(spec.groups.size() > 1 ? q.joint[s] - p.joint[s] - by_groups : 0, control);
            own_shares += std::exp(sum(posterior) - q.joint[s] - std::log(posteriors.rows()));
            within.add(by_groups - by_variables, control);
            dimensions.add(by_variables, control);
            for (Index v = 0; v < variables; ++v)
                per_variable[v].add(posterior(s, v), q.variables(s, v), p.variables(s, v), control);
        }
    }

    // KL that the samples miss is due to a few outlying rows that were not drawn. Their mutual
    // information is bounded, so it is added to the marginal KL, and to its error.
    const double missed = kl.value - between.clamp_to_samples(kl.value);
    kl.value -= missed;
    AggregateTerms terms{whole.estimate(kl),
                         between.estimate(kl),
                         within.estimate(kl),
                         dimensions.estimate(kl),
                         {},
                         own_shares / static_cast<double>(options.samples)};
    for (Estimate* term : {&terms.whole.kl, &terms.whole.marginal_kl, &terms.dimension_kl})
        *term = {term->value + missed, std::hypot(term->error, missed)};
    for (Index v = 0; v < variables; ++v) {
        KlSplit& split = terms.variables.emplace_back(per_variable[v].estimate(kl));
        if (!posteriors.is_standard()) continue;
        const auto& variable = spec.variables[v];
        split.kl = {
            posteriors.standard_kl({0, posteriors.rows()}, {variable.first, variable.width()})};
        const Estimate measured = missed == 0 ? split.marginal_kl : split.mutual_information;
        (missed == 0 ? split.mutual_information : split.marginal_kl) = {
            split.kl.value - measured.value, measured.error};
    }
    return terms;
}

Index active_variables(const PosteriorSet& posteriors) {
    constexpr double threshold = 0.01;  // the usual one in the literature
    return std::ranges::count_if(posteriors.latent_spec.variables, [&](const auto& variable) {
        const Eigen::MatrixXd means = as_eigen(posteriors.mean)
                                          .middleCols(variable.first, variable.width())
                                          .template cast<double>();
        const Eigen::RowVectorXd centre = means.colwise().mean();
        return (means.rowwise() - centre).rowwise().squaredNorm().mean() > threshold;
    });
}

double row_entropy(const RowSource& rows) {
    auto hashes = row_hashes(rows);
    std::ranges::sort(hashes);
    double repeats = 0;
    for (auto run = hashes.begin(); run != hashes.end();) {
        const auto count = std::upper_bound(run, hashes.end(), *run) - run;
        repeats += static_cast<double>(count) / static_cast<double>(rows.rows()) * std::log(count);
        run += count;
    }
    return std::log(rows.rows()) - repeats;
}

}  // namespace latent::elbo
