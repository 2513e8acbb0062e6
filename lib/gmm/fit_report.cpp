#include "gmm/fit_report.hpp"

namespace latent::gmm {
namespace {

constexpr std::array criteria{Criterion::bic, Criterion::icl, Criterion::aic};

void report_selection(const Fit& fit, const FitOptions& options, Progress& progress) {
    const auto& candidates = fit.selection.candidates;
    const Index degenerate = std::ranges::count(candidates, true, &Candidate::degenerate);
    const Index fewest = candidates.front().spec.components;
    const Index most = candidates.back().spec.components;
    progress.note(
        fmt::format("compared {} with {}{} by {}{}", counted(std::ssize(candidates), "candidate"),
                    fewest < most ? fmt::format("{} to ", fewest) : "", counted(most, "component"),
                    fit.selection.cross_validated ? "cross-validation" : name_of(options.criterion),
                    degenerate > 0 ? fmt::format("; {} degenerate", degenerate) : ""));
    const Index chosen = fit.model.mixture.components();
    const bool could_be_fewer =
        chosen == fewest && chosen > std::max<Index>(std::ssize(fit.model.classes), 1);
    if (fewest < most && (chosen == most || could_be_fewer)) {
        progress.warn(fmt::format("the best K, {}, is at the edge of the range; try -k {}..{}",
                                  chosen, could_be_fewer ? 1 : chosen,
                                  could_be_fewer ? chosen : 2 * chosen));
    }
}

std::string describe_floor_cause(const Fit& fit) {
    const Mixture& mixture = fit.model.mixture;
    const auto free =
        take(fit.model.collinear.free_columns(), fit.model.encoding.continuous_columns());
    Strings at_floor;
    for (Index d = 0; !fit.model.encoding.projection && d < mixture.dimensions(); ++d) {
        double least = HUGE_VAL;
        for (Index k = 0; k < mixture.components(); ++k)
            least = std::min(least, mixture.variance(k, d));
        if (least < 1.01 * fit.floor[d]) at_floor.push_back(fit.model.schema.columns[free[d]]);
    }
    return at_floor.empty() ? "on too few rows or on columns that follow from others"
                            : "on tied values of " + listed(at_floor);
}

Record candidate_table(const Fit& fit) {
    std::map<std::string, std::vector<double>> figures;
    std::map<std::string, std::vector<Index>> counts;
    Strings models;
    for (const Candidate& candidate : fit.selection.candidates) {
        const auto& found = candidate.fit;
        models.push_back(name_of(candidate.spec.model));
        counts["components"].push_back(candidate.spec.components);
        counts["free_parameters"].push_back(free_parameters(
            candidate.spec.model, candidate.spec.components, fit.model.mixture.dimensions(),
            fit.model.mixture.noise.has_value(), fit.model.mixture.categories.levels));
        counts["degenerate"].push_back(candidate.degenerate ? 1 : 0);
        const double none = std::nan("");
        figures["log_likelihood"].push_back(found ? found->log_likelihood * fit.weight_unit : none);
        for (const Criterion criterion : criteria)
            figures[name_of(criterion)].push_back(
                found ? information_criterion(criterion, *found, fit.total_weight) : none);
    }
    Record table{{}, {{"covariance", Array::of(models)}}};
    for (const auto& [name, values] : figures) table.arrays[name] = Array::of(values);
    for (const auto& [name, values] : counts) table.arrays[name] = Array::of(values);
    return table;
}

}  // namespace

void report_fit(const Fit& fit, const FitOptions& options, Progress& progress) {
    const EmResult& best = fit.best();
    const Mixture& mixture = fit.model.mixture;
    if (fit.selection.candidates.size() > 1) report_selection(fit, options, progress);
    if (best.reseeded > 0)
        progress.note(
            fmt::format("re-seeded an empty component {}", counted(best.reseeded, "time")));
    progress.note(fmt::format(
        "{}{}, {}: log-likelihood {:.6f}, BIC {:.4f} (lower is better); {}",
        counted(mixture.components(), "component"),
        mixture.noise ? fmt::format(" and {:.1f}% noise", 100 * mixture.noise->weight) : "",
        describe(mixture.model), best.log_likelihood * fit.weight_unit,
        fit.criterion(Criterion::bic),
        best.converged
            ? "converged"
            : "not converged, stopped after " + counted(best.iterations(), "iteration")));
    if (fit.model.is_merged())
        progress.note("merged into " + counted(fit.model.clusters(), "cluster"));
    if (!best.converged && options.search.tolerance != 0)
        progress.warn("EM had not converged; raise --max-iter");
    if (best.components_at_floor > 0 && !fit.model.automatic) {
        progress.warn(fmt::format(
            "{} at the variance floor, {}; the floor then sets part of the log-likelihood",
            counted(best.components_at_floor, "component"), describe_floor_cause(fit)));
    }
    if (best.is_degenerate()) {
        progress.warn(
            fmt::format("the fit is degenerate, with {} on too few rows; try fewer, --noise "
                        "or leave out --covariance",
                        counted(std::ssize(best.degeneracy.spurious), "component")));
    }
}

Record save_fit(const Fit& fit, const FitOptions& options) {
    const EmResult& best = fit.best();
    const Mixture& mixture = fit.model.mixture;
    Record record = fit.model.save();
    record.values.insert({{"components", mixture.components()},
                          {"log_likelihood", best.log_likelihood * fit.weight_unit},
                          {"free_parameters", mixture.free_parameters()},
                          {"training_rows", fit.rows},
                          {"converged", Index{best.converged}},
                          {"degenerate", Index{best.is_degenerate()}},
                          {"iterations", best.iterations()},
                          {"components_at_floor", best.components_at_floor},
                          {"reseeded", best.reseeded},
                          {"arithmetic", name_of(best.arithmetic)},
                          {"settings/criterion", name_of(options.criterion)},
                          {"settings/init", options.from ? "model" : name_of(options.search.init)},
                          {"settings/max_iter", options.search.max_iterations},
                          {"settings/seed", options.search.seed}});
    if (fit.model.is_merged()) record.values["clusters"] = fit.model.clusters();
    for (const Criterion criterion : criteria)
        record.values[name_of(criterion)] = fit.criterion(criterion);
    if (options.search.restarts) record.values["settings/restarts"] = *options.search.restarts;
    if (options.search.tolerance) record.values["settings/tol"] = *options.search.tolerance;
    if (options.search.moves) record.values["settings/moves"] = *options.search.moves;

    if (fit.model.encoding.is_identity()) {
        std::vector<double> floors(fit.model.collinear.width);
        const auto free = fit.model.collinear.free_columns();
        for (std::size_t i = 0; i < free.size(); ++i) floors[free[i]] = fit.floor[i];
        record.arrays["variance_floor"] = Array::of(floors);
    }
    auto trace = best.trace;
    for (double& value : trace) value *= fit.weight_unit;
    record.arrays["trace/log_likelihood"] = Array::of(trace);
    record.put("candidates", candidate_table(fit));
    return record;
}

}  // namespace latent::gmm
