#include "gmm/fit.hpp"

#include <set>

#include "checkpoint/scope.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr Index default_k_values = 9;  // as in mclust
constexpr Index max_default_k = 30;
constexpr double max_copies = 3;  // of a row; more are due to a coarse grid, not to duplication

// The most columns for which covariance matrices are tried.
constexpr Index max_auto_width = 50;  // most models need eigenvectors in every M-step
constexpr Index max_auto_width_full_or_tied = 200;
constexpr Index max_matrix_width = 10'000;

/// The candidates of --covariance auto. Matrices need more rows than columns.
std::vector<Covariance> suitable_models(Index rows, Index width) {
    std::vector<Covariance> models;
    for (const auto& name : names(Covariance{})) {
        const Covariance model = parse_choice<Covariance>(name).value();
        const bool simple = model == Covariance::tied || model == Covariance::full;
        const Index widest = simple ? max_auto_width_full_or_tied : max_auto_width;
        if (!has_matrices(model) || (width < rows && width <= widest)) models.push_back(model);
    }
    return models;
}

CandidateGrid resolve_grid(const FitOptions& options, const Table& table, Index classes) {
    CandidateGrid grid{options.components, options.models, options.criterion};
    if (options.from) {
        grid.components = {options.from->mixture.components()};
        if (grid.models.empty()) grid.models = {options.from->mixture.model};
    }
    if (grid.models.empty())
        grid.models = suitable_models(table.values->rows(), table.schema.width());
    if (grid.components.empty()) {
        for (Index more = 0; more < default_k_values; ++more)
            grid.components.push_back(std::max<Index>(classes, 1) + more);
        grid.extend_to = max_default_k;
    }
    if (std::ranges::any_of(grid.models, has_matrices) && table.schema.width() > max_matrix_width) {
        throw Error(
            "covariance matrices are limited to {}, and there are {}; try --covariance diag",
            counted(max_matrix_width, "column"), table.schema.width());
    }
    return grid;
}

/// Each class needs a component, and each further component a row without a label.
void restrict_to_labels(CandidateGrid& grid, const Strings& names, std::span<const Index> labels) {
    const Index classes = std::ssize(names);
    const std::set<Index> present(labels.begin(), labels.end());
    for (Index k = 0; k < classes; ++k) {
        if (!present.contains(k))
            throw Error("the rows labelled {} have only missing values", in_quotes(names[k]));
    }
    const Index unlabelled = std::ranges::count(labels, -1);
    std::erase_if(grid.components, [&](Index components) {
        return components < classes || components > classes + unlabelled;
    });
    grid.extend_to = std::min(grid.extend_to, classes + unlabelled);
    if (grid.components.empty())
        throw Error(
            "-k does not suit the labels: they name {} classes, and leave {} for further "
            "components",
            classes, counted(unlabelled, "row"));
}

/// Warns of columns that are set aside and, without `noise`, of one that has extreme outliers.
void warn_of_columns(const Summary& summary, const CollinearColumns& collinear,
                     const Schema& schema, bool noise, Progress& progress) {
    Strings constant;
    Strings dependent;
    for (const DerivedColumn& derived : collinear.derived)
        (derived.terms.empty() ? constant : dependent).push_back(schema.columns[derived.column]);
    if (!constant.empty()) progress.warn("set aside as constant: " + listed(constant));
    if (!dependent.empty())
        progress.warn("set aside as copies or linear combinations of other columns: " +
                      listed(dependent));
    const auto column = std::ranges::find_if(summary.columns, &ColumnSummary::has_outliers);
    if (column == summary.columns.end() || noise) return;
    progress.warn(
        fmt::format("{} runs from {:.4g} to {:.4g}, but nearly all of it from {:.4g} to {:.4g}; if "
                    "the rest are outliers, try --noise",
                    schema.describe_column(column - summary.columns.begin()), column->minimum,
                    column->maximum, column->low, column->high));
}

Problem make_problem(const Table& table, const Summary& summary, const CollinearColumns& collinear,
                     RowSupervision supervision, Index max_components) {
    const auto free = collinear.free_columns();
    const bool has_missing = std::ranges::any_of(
        free, [&](Index j) { return summary.columns[j].values < table.values->rows(); });
    const Rows rows =
        collinear.derived.empty()
            ? table.values
            : cache_rows(transformed(table.values, table.values->type(), std::ssize(free),
                                     [collinear](const Array& block, Index /*first*/) {
                                         return collinear.free_part(block);
                                     }));
    Problem problem({rows, std::move(supervision), has_missing}, take(summary.columns, free));
    const double copies = static_cast<double>(summary.sample.rows()) /
                          static_cast<double>(summary.distinct_sample_rows);
    if (copies >= 2 && summary.distinct_sample_rows <= max_components) {
        // With a component for each distinct row, collapsing onto ties is the right answer.
        problem.floor.for_ties.clear();
        std::ranges::fill(problem.floor.reference, 0);
    } else {
        problem.copies = std::min(copies, max_copies);
    }
    return problem;
}

/// Scales the weights up to average 1 if they average less, and returns their former unit.
double scale_weights(RowSupervision& supervision, Index rows) {
    if (supervision.sample_weights.size() == 0) return 1;
    const double unit = std::min(
        Observations{nullptr, supervision}.total_weight() / static_cast<double>(rows), 1.0);
    auto weights = supervision.sample_weights.to_vector<double>();
    for (double& weight : weights) weight /= unit;
    supervision.sample_weights = Array::of(weights);
    return unit;
}

Selection warm_start(const Problem& problem, const Mixture& earlier, Covariance model,
                     const SearchOptions& options, Progress& progress) {
    Mixture start = earlier.as(model);
    if (problem.noise && !earlier.noise) {
        start.noise = problem.initial_noise();
        start.normalise();
    }
    const EmResult fit = within(
        "the start failed", [&] { return run_to_convergence(problem, start, options, progress); });
    return {{{{model, earlier.components()}, fit, "", fit.is_degenerate()}}};
}

Mixture sorted_by_means(const Mixture& mixture, Index fixed) {
    auto order = first_indices(mixture.components());
    std::stable_sort(order.begin() + fixed, order.end(), [&](Index a, Index b) {
        return std::ranges::lexicographical_compare(mixture.means.row(a), mixture.means.row(b));
    });
    return mixture.select(order);
}

}  // namespace

RowSet usable_rows(const Table& table, const RowSupervision& supervision) {
    std::vector<Index> all_missing;
    for_each_own_block(*table.values, [&](Index first, const Array& block) {
        refuse_infinity(block, first, table.schema);
        block.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows; ++i) {
                if (std::ranges::all_of(values.row(i), [](auto x) { return std::isnan(x); }))
                    all_missing.push_back(first + i);
            }
        });
    });
    std::vector<bool> usable(table.values->rows(), true);
    for (const Index row : ranks::all_gather(all_missing)) usable[row] = false;
    for (Index row = 0; row < supervision.sample_weights.size(); ++row)
        usable[row] = usable[row] && supervision.weight(row) > 0;
    RowSet rows(std::move(usable));
    if (rows.size() == 0) throw Error("no row has both a value and a weight");
    return rows;
}

Fit fit(const Table& all, const Supervision& supervision, const FitOptions& options,
        Progress& progress) {
    const Index classes = std::ssize(supervision.classes);
    const RowSet rows = usable_rows(all, supervision.rows);
    const Table table{cache_rows(with_rows(all.values, rows)), all.schema};
    RowSupervision row_supervision = supervision.rows.select(rows);
    CandidateGrid grid = resolve_grid(options, table, classes);
    if (row_supervision.partial_labels.size() > 0 && !options.from)
        restrict_to_labels(grid, supervision.classes, row_supervision.partial_labels.as<Index>());
    const auto require = [&](Index count, std::string_view noun) {
        if (count < grid.components[0])
            throw Error("cannot fit {} to only {}; lower -k",
                        counted(grid.components[0], "component"), counted(count, noun));
    };
    require(rows.size(), "row");

    const Summary summary = summarise(table, MissingPolicy::allow);
    const auto collinear = checkpointed("collinear columns", [&] {
        const bool matrices = std::ranges::any_of(grid.models, has_matrices);
        return options.from ? options.from->collinear
                            : find_collinear_columns(*table.values, summary, matrices);
    });
    const auto distinct =
        distinct_rows(*table.values, std::max(grid.components.back(), grid.extend_to));
    require(std::ssize(distinct), "distinct row");
    if (collinear.free_columns().empty())
        throw Error("every column is constant, so there is nothing to fit");
    if (options.from) options.from->check_compatible(table, summary);
    warn_of_columns(summary, collinear, table.schema, options.noise, progress);

    const double weight_unit = scale_weights(row_supervision, rows.size());
    if (weight_unit < 1)
        progress.note(fmt::format(
            "the weights average {:.4g}; the criteria take them as averaging 1", weight_unit));
    Problem problem =
        make_problem(table, summary, collinear, std::move(row_supervision), grid.components.back());
    problem.classes = classes;
    problem.noise = options.noise;
    problem.distinct_rows = distinct;
    progress.detail(fmt::format("computing in {}", name_of(problem.arithmetic)));

    Selection selection = options.from ? warm_start(problem, options.from->mixture, grid.models[0],
                                                    options.search, progress)
                                       : select_model(problem, grid, options.search, progress);
    const Mixture& best = selection.best().mixture;
    const Mixture sorted = sorted_by_means(best, options.from ? best.components() : classes);
    return {.model = {table.schema, collinear, sorted, supervision.classes},
            .selection = std::move(selection),
            .rows = rows.size(),
            .total_weight = problem.data.total_weight(),
            .weight_unit = weight_unit,
            .floor = problem.floor.minimum};
}

}  // namespace latent::gmm
