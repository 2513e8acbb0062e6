#include <cmath>

#include "chain/chain.hpp"
#include "density/mixture_prior.hpp"
#include "formats/features.hpp"
#include "math/eigen.hpp"
#include "table/views.hpp"

namespace latent::chain {
namespace {

using Variable = density::LatentSpec::Variable;

constexpr double traversed_deviations = 3;  // covers 99.7% of a Gaussian prior
/// Enough to measure a variance to about 5%.
constexpr Index activity_rows = 1000;
/// A variable is idle if its posterior mean has less than this share of the prior's variance. For
/// N(0, 1) that is the usual rule for active units (Burda and others, 2016).
constexpr double least_active_variance = 0.01;

/// Of each unit.
struct PriorMoments {
    /// Those of the whole mixture, or of one `component`.
    PriorMoments(gmm::Mixture prior, std::optional<Index> component) {
        for (Index k = 0; component && k < prior.components(); ++k)
            prior.weights[k] = k == *component ? 1 : 0;
        const gmm::Mixture matched = density::moment_matched(std::move(prior));
        mean = as_eigen(matched.means.row(0));
        variance = as_eigen(matched.covariances.row(0));
    }

    Eigen::RowVectorXd mean;
    Eigen::RowVectorXd variance;
};

/// The variables whose posterior `means` vary; all of them if none does.
std::vector<Variable> without_idle(const std::vector<Variable>& variables,
                                   const Matrix<double>& means, const PriorMoments& prior,
                                   Progress& progress) {
    const Eigen::RowVectorXd centre = as_eigen(means).colwise().mean();
    const Eigen::RowVectorXd shares = (as_eigen(means).rowwise() - centre)
                                          .cwiseAbs2()
                                          .colwise()
                                          .mean()
                                          .cwiseQuotient(prior.variance);
    std::vector<Variable> active;
    Strings idle;
    for (const Variable& variable : variables) {
        if (shares.segment(variable.first, variable.width()).sum() > least_active_variance) {
            active.push_back(variable);
        } else {
            idle.push_back(variable.name());
        }
    }
    if (active.empty()) {
        progress.warn("every latent unit is idle, so none is left out");
        return variables;
    }
    if (!idle.empty())
        progress.note(fmt::format("leaving out the idle {}; --all-units keeps them", listed(idle)));
    return active;
}

void set_category(std::span<double> code, const Variable& variable, Index category) {
    for (Index k = 0; k < variable.choices; ++k) code[variable.first + k] = k == category ? 1 : 0;
}

/// The code that the traversal starts from. A row takes its most probable categories.
std::vector<double> starting_code(const TraversalOptions& options, const PriorMoments& prior,
                                  const std::vector<Variable>& categoricals) {
    auto code = options.row ? options.row->embedding->all().to_vector<double>()
                            : std::vector(prior.mean.begin(), prior.mean.end());
    for (const Variable& variable : categoricals) {
        const auto own = std::span(code).subspan(variable.first, variable.choices);
        const Index cluster = &variable == categoricals.data() ? options.cluster.value_or(0) : 0;
        set_category(code, variable,
                     options.row ? std::ranges::max_element(own) - own.begin() : cluster);
    }
    return code;
}

}  // namespace

// A model need not come with its training rows, so rows that it draws stand in for them.
Matrix<double> Chain::means_of_own_sample() const {
    const Stage& stage = *stages_[last_encoder()];
    const SampleRequest request{0, 0, activity_rows, {}, true};
    const Annotations drawn = drawn_conditions(request);
    store::Document results;
    const Array rows = stage.decode(stage.sample(request, results), drawn, request);
    stage.score(rows, {.annotations = drawn}, results);
    const Matrix<double> means = results.embedding->all().to_matrix();
    const auto nonempty =
        indices_where(means.rows(), [&](Index i) { return !std::isnan(means(i, 0)); });
    return nonempty.empty() ? means : take(means, nonempty);
}

store::Document Chain::traverse(const TraversalOptions& options, Progress& progress) const {
    const Stage& stage = *stages_[last_encoder()];
    const density::LatentSpec latent_spec = stage.latent_spec();
    const auto categoricals = latent_spec.categoricals();
    const PriorMoments prior(stage.prior(), categoricals.empty() ? options.cluster : std::nullopt);
    const std::vector<double> start = starting_code(options, prior, categoricals);
    const auto variables = options.all_units
                               ? latent_spec.variables
                               : without_idle(latent_spec.variables, means_of_own_sample(),
                                              PriorMoments(stage.prior(), {}), progress);
    std::vector<double> codes;
    Strings names;
    std::vector<double> values;
    for (const Variable& variable : variables) {
        const Index steps = variable.choices > 0 ? variable.choices : options.steps;
        for (Index step = 0; step < steps; ++step) {
            std::vector<double> code = start;
            auto value = static_cast<double>(step);
            if (variable.choices > 0) {
                set_category(code, variable, step);
            } else {
                const double deviations = std::lerp(-traversed_deviations, traversed_deviations,
                                                    value / static_cast<double>(steps - 1));
                const Index j = variable.first;
                code[j] = value = prior.mean[j] + deviations * std::sqrt(prior.variance[j]);
            }
            codes.insert(codes.end(), code.begin(), code.end());
            names.push_back(variable.name());
            values.push_back(value);
        }
    }
    const Shape shape{std::ssize(names), latent_spec.units()};
    const Annotations fixed = conditions(shape[0], [&](const Covariates& covariates, Index c) {
        const Rows own = options.row ? options.row->rows.find(covariates.names[c]) : nullptr;
        return own ? stacked(std::vector(shape[0], own)) : nullptr;
    });
    store::Document results{
        .data = decode(Array::of(codes).reshaped(shape), last_encoder(), fixed, {})};
    results.rows.add("latent", rows_of(Array::of(names)));
    results.rows.add("value", rows_of(Array::of(values)));
    formats::name_levels(results);
    return results;
}

}  // namespace latent::chain
