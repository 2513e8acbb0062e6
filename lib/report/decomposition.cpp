#include "report/decomposition.hpp"

#include <array>
#include <cmath>

#include "base/phases.hpp"
#include "density/reliability.hpp"
#include "elbo/aggregate.hpp"

namespace latent {
namespace {

/// With fewer, importance sampling is noticeably biased.
constexpr double fewest_effective_samples = 5;

/// Whether a likelihood of whole numbers is given fractions, for which it is no distribution.
bool has_fractions(const elbo::Decoder& decoder) {
    constexpr double tolerance = 1e-4;  // for rounding in the data
    const vae::Model& model = decoder.model;
    const ColumnType type = model.decoder.value().likelihoods[0]->type;
    if (type != ColumnType::binary && type != ColumnType::count) return false;
    const double unit = type == ColumnType::binary ? model.white() : 1;
    const auto is_fraction = [&](double value) {
        return std::abs(std::remainder(value / unit, 1)) > tolerance;
    };
    std::array found{0.F};  // on how many ranks
    for_each_own_block(*decoder.rows, [&](Index /*first*/, const Array& block) {
        block.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows && found[0] == 0; ++i) {
                const auto own = values.row(i).first(model.schema().width());
                if (std::ranges::any_of(own, is_fraction)) found[0] = 1;
            }
        });
    });
    ranks::sum(found);
    return found[0] > 0;
}

}  // namespace

Decomposition::Decomposition(const elbo::PosteriorSet& posterior_set, const elbo::Decoder* decoder,
                             const elbo::Options& options, bool per_variable, Progress& progress) {
    const auto add = [&](const std::string& name, Estimate term) { terms.add(name, term); };
    const auto add_mean = [&](const std::string& name, elbo::RowMean& term) {
        if (term.values.size() > 1) term.mean.row_error = elbo::mean_of(term.values).error;
        add(name, term.mean);
        row_values[name] = std::move(term.values);
    };
    Phases phases(progress);
    auto rows = measure_rows(posterior_set, decoder, options, phases.next(decoder ? 0.7 : 0.1));
    const auto parts = measure_aggregate(posterior_set, rows.kl.mean, options, phases.next(1));
    const double entropy = elbo::row_entropy(
        *(decoder ? decoder->rows : rows_of(Array::of(posterior_set.mean.view()))));
    const bool saturated = density::is_saturated(parts.whole.mutual_information.value, entropy);
    const bool biased = saturated || parts.own_share > density::tolerated_bias;
    const bool fractional = decoder && has_fractions(*decoder);
    if (decoder) {
        add_mean("elbo", rows.elbo);
        add_mean("reconstruction", rows.reconstruction);
    }
    add_mean("kl", rows.kl);
    if (decoder) {
        add_mean("log_likelihood", rows.log_likelihood);
        add("effective_samples", rows.effective_samples);
        add_mean("identifiability", rows.identifiability);
        add("data_kl", {-rows.log_likelihood.mean.value - entropy, rows.log_likelihood.mean.error});
        add("fractional", {fractional ? 1.0 : 0.0});
    }
    add("mutual_information", parts.whole.mutual_information);
    add("log_n", {std::log(posterior_set.rows())});
    add("row_entropy", {entropy});
    add("saturated", {saturated ? 1.0 : 0.0});
    add("biased", {biased ? 1.0 : 0.0});
    add("marginal_kl", parts.whole.marginal_kl);
    add("total_correlation", parts.total_correlation);
    add("within_group_correlation", parts.within_group_correlation);
    add("dimension_kl", parts.dimension_kl);
    add("active_units", {static_cast<double>(active_variables(posterior_set))});
    for (std::size_t v = 0; per_variable && v < parts.variables.size(); ++v) {
        const std::string name = posterior_set.latent_spec.variables[v].name();
        add("kl/" + name, parts.variables[v].kl);
        add("mutual_information/" + name, parts.variables[v].mutual_information);
        add("marginal_kl/" + name, parts.variables[v].marginal_kl);
    }
    if (fractional)
        progress.warn(decoder->model.is_of_counts()
                          ? "some counts are not whole, so log_likelihood is not a log-likelihood, "
                            "nor elbo a bound on one; round them"
                          : "on grey levels log_likelihood is a cross-entropy and not a "
                            "log-likelihood, nor is elbo a bound on one; train with --binarize");
    if (saturated)
        progress.warn(
            "the mutual information is at its ceiling, log N: any further KL shows as correlation, "
            "which these rows therefore cannot tell");
    else if (biased)
        progress.warn(
            "the posteriors of these rows overlap too little, so the correlations are overstated; "
            "measure more rows");
    if (decoder && rows.effective_samples.value < fewest_effective_samples)
        progress.warn(
            "a few importance samples carry all the weight, so the log-likelihood is understated; "
            "raise --importance-samples");
}

Report Decomposition::report_against(const Decomposition& baseline) const {
    Report report;
    for (const auto& [name, term] : terms.entries) {
        report.add(name, term);
        if (!std::get<Estimate>(term).row_error) continue;
        const Estimate paired =
            elbo::mean_of(elbo::difference(row_values.at(name), baseline.row_values.at(name)));
        report.add(name + "_difference", paired.value);
        report.add(name + "_difference_row_error", paired.error);
    }
    return report;
}

store::Document Decomposition::table() const {
    const Report apart = terms.with_row_errors_apart();
    Strings names;
    std::vector<double> values;
    for (const auto& [name, term] : apart.entries) {
        const auto& estimate = std::get<Estimate>(term);
        names.push_back(name);
        values.insert(values.end(), {estimate.value, estimate.error});
    }
    const Rows rows = rows_of(Array::of(values).reshaped({std::ssize(names), 2}));
    store::Document result{.data = Table{rows, {{"value", "standard_error"}}}};
    result.rows.add("name", rows_of(Array::of(names)));
    return result;
}

}  // namespace latent
