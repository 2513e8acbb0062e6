#include "gmm/fit.hpp"

#include <cmath>

#include "table/selection.hpp"

namespace latent::gmm {
namespace {

void warn_of_redundancy(const Redundancy& redundancy, const Schema& schema, Progress& progress) {
    Strings constant;
    Strings dependent;
    for (const DerivedColumn& derived : redundancy.derived) {
        (derived.terms.empty() ? constant : dependent).push_back(schema.columns[derived.column]);
    }
    if (!constant.empty()) progress.warn("set aside as constant: " + listed(constant));
    if (!dependent.empty())
        progress.warn("set aside as copies or linear combinations of other columns: " +
                      listed(dependent));
}

/// Float32 needs the squares of all distances, large and small, to be in its range.
Type choose_arithmetic(Type data, std::span<const ColumnSummary> columns) {
    const bool in_range = std::ranges::all_of(columns, [](const ColumnSummary& column) {
        return column.typical_gap > 1e-12 &&
               column.maximum - column.minimum < 1e12 * std::min(1.0, column.typical_gap);
    });
    return fits_float32(data) && in_range ? Type::float32 : Type::float64;
}

Mixture in_order(const Mixture& mixture) {
    auto order = first_indices(mixture.components());
    std::ranges::stable_sort(order, [&](Index a, Index b) {
        return std::ranges::lexicographical_compare(mixture.means.row(a), mixture.means.row(b));
    });
    Mixture sorted = mixture;
    for (Index k = 0; k < mixture.components(); ++k) sorted.copy_component(k, mixture, order[k]);
    return sorted;
}

void report_fit(const Fit& result, const FitOptions& options, Progress& progress) {
    const auto iterations = counted(std::ssize(result.trace) - 1, "iteration");
    const Mixture& mixture = result.model.mixture;
    if (result.reseeded > 0)
        progress.note(
            fmt::format("re-seeded an empty component {}", counted(result.reseeded, "time")));
    progress.note(fmt::format("{}, {}: log-likelihood {:.6f}, BIC {:.4f} (lower is better); {} {}",
                              counted(mixture.components(), "component"), name_of(mixture.model),
                              result.log_likelihood, result.bic(),
                              result.converged ? "converged after" : "not converged, stopped after",
                              iterations));
    if (!result.converged && options.search.tolerance > 0)
        progress.warn("EM had not converged; raise --max-iter");
    if (result.components_at_floor > 0) {
        progress.warn(
            fmt::format("{} at the variance floor, on tied values or too few rows; the floor then "
                        "sets part of the log-likelihood",
                        counted(result.components_at_floor, "component")));
    }
}

}  // namespace

double Fit::bic() const {
    return -2 * log_likelihood +
           static_cast<double>(model.mixture.free_parameters()) * std::log(rows);
}

Record Fit::save(const FitOptions& options) const {
    Record record = model.save();
    record.values.insert({{"components", model.mixture.components()},
                          {"log_likelihood", log_likelihood},
                          {"bic", bic()},
                          {"free_parameters", model.mixture.free_parameters()},
                          {"training_rows", rows},
                          {"converged", Index{converged ? 1 : 0}},
                          {"iterations", std::ssize(trace) - 1},
                          {"components_at_floor", components_at_floor},
                          {"reseeded", reseeded},
                          {"arithmetic", name_of(arithmetic)},
                          {"settings/init", options.from ? "model" : name_of(options.init)},
                          {"settings/restarts", options.search.restarts},
                          {"settings/max_iter", options.search.max_iterations},
                          {"settings/tol", options.search.tolerance},
                          {"settings/seed", options.seed}});
    std::vector<double> all_floors(model.redundancy.width);
    const auto free = model.redundancy.free_columns();
    for (std::size_t i = 0; i < free.size(); ++i) all_floors[free[i]] = floor[i];
    record.arrays.insert(
        {{"variance_floor", Array::of(all_floors)}, {"trace/log_likelihood", Array::of(trace)}});
    return record;
}

Fit fit(const Table& table, const FitOptions& options, Progress& progress) {
    const Index components = options.from ? options.from->mixture.components() : options.components;
    const Covariance model = options.from ? options.from->mixture.model : options.covariance;
    const Index rows = table.values->rows();
    if (components > rows)
        throw Error("cannot fit {} to only {}; lower -k", counted(components, "component"),
                    counted(rows, "row"));
    constexpr Index widest_matrix = 10'000;
    if (has_matrices(model) && table.schema.width() > widest_matrix) {
        throw Error(
            "covariance matrices are limited to {}, and there are {}; try --covariance diag",
            counted(widest_matrix, "column"), table.schema.width());
    }

    const Summary summary = summarise(table);
    const auto redundancy = options.from
                                ? options.from->redundancy
                                : find_redundancy(*table.values, summary, has_matrices(model));
    const auto free = redundancy.free_columns();
    const Rows data = in_memory(with_columns(table.values, free));
    const auto distinct = distinct_rows(*data, components);
    if (std::ssize(distinct) < components) {
        throw Error("cannot fit {} to only {}; lower -k", counted(components, "component"),
                    counted(std::ssize(distinct), "distinct row"));
    }
    if (free.empty()) throw Error("every column is constant, so there is nothing to fit");
    warn_of_redundancy(redundancy, table.schema, progress);

    Problem problem{data, model, {}};
    std::vector<ColumnSummary> columns;
    for (const Index j : free) {
        if (summary.columns[j].constant())
            throw Error("{} is constant here, but not in the model to start from",
                        table.schema.describe_column(j));
        columns.push_back(summary.columns[j]);
        problem.floor.push_back(variance_floor(columns.back()));
    }
    const Type arithmetic = choose_arithmetic(data->type(), columns);
    progress.detail(fmt::format("computing in {}", name_of(arithmetic)));

    const auto starter = [&](Index restart) {
        return Em(problem,
                  options.from ? options.from->mixture
                               : make_start(problem, columns, distinct, options.init,
                                            Random(options.seed, "start", restart)),
                  arithmetic);
    };
    Search search(problem, options.search, starter, progress);
    while (!search.done()) search.step();

    const Em& best = search.best();
    Fit result{.model = {table.schema, redundancy,
                         options.from ? best.mixture() : in_order(best.mixture())},
               .rows = rows,
               .log_likelihood = best.log_likelihood(),
               .converged = search.converged(),
               .components_at_floor = best.components_at_floor(),
               .reseeded = best.reseeded(),
               .arithmetic = best.arithmetic(),
               .floor = problem.floor,
               .trace = best.trace()};
    report_fit(result, options, progress);
    return result;
}

}  // namespace latent::gmm
