#include "gmm/fit.hpp"

#include "checkpoint/scope.hpp"
#include "gmm/candidate_grid.hpp"
#include "gmm/classifier.hpp"
#include "gmm/encoded_rows.hpp"
#include "gmm/merge/clusters.hpp"
#include "preprocess/encoding/encoding_choice.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

void warn_of_derived_columns(const Model& model, bool embedding, Progress& progress) {
    Strings constant;
    Strings dependent;
    for (const DerivedColumn& derived : model.collinear.derived)
        (derived.terms.empty() ? constant : dependent)
            .push_back(model.schema.columns[derived.column]);
    if (!constant.empty() && embedding)
        progress.note("leaving out the idle units " + listed(constant));
    if (!constant.empty() && !embedding)
        progress.warn("set aside as constant: " + listed(constant));
    if (!dependent.empty())
        progress.warn("set aside as copies or linear combinations of other columns: " +
                      listed(dependent));
}

void warn_of_outliers(const Summary& summary, const Schema& schema, Progress& progress) {
    const auto column = std::ranges::find_if(summary.columns, &ColumnSummary::has_outliers);
    if (column == summary.columns.end()) return;
    progress.warn(
        fmt::format("{} runs from {:.4g} to {:.4g}, but nearly all of it from {:.4g} to {:.4g}; if "
                    "the rest are outliers, try --noise",
                    schema.describe_column(column - summary.columns.begin()), column->minimum,
                    column->maximum, column->low, column->high));
}

/// A model that has no mixture yet.
Model choose_columns(const TrainingRows& training, const FitOptions& options) {
    const Table& table = training.table;
    if (options.from) {
        options.from->check_compatible(table, training.summary);
        return {table.schema, options.from->collinear, options.from->encoding};
    }
    const auto collinear = checkpointed("collinear columns", [&] {
        const auto find = [&](bool combinations) {
            return find_collinear_columns(*table.values, training.summary, combinations);
        };
        if (options.automatic) {
            auto copies = find(false);
            if (is_wide(table.schema, copies.free_columns())) return copies;
        }
        const auto models = resolve_models(options, training.chosen.size(), table.schema.width());
        return find(std::ranges::any_of(models, has_matrices));
    });
    const auto free = collinear.free_columns();
    if (free.empty()) throw Error("every column is constant, so there is nothing to fit");
    const Record encoding = checkpointed("encoding", [&] {
        Record record;
        choose_encoding(table, training.summary, free, {options.automatic, options.transform})
            .save(record);
        return record;
    });
    return {table.schema, collinear, Encoding::load(encoding, std::ssize(free))};
}

void report_columns(const Model& model, const TrainingRows& training, const FitOptions& options,
                    Progress& progress) {
    warn_of_derived_columns(model, options.is_embedding, progress);
    if (!options.automatic && !options.noise)
        warn_of_outliers(training.summary, model.schema, progress);
    const auto treatment = model.column_treatment();
    if (!treatment.discrete.empty())
        progress.note("taken as discrete: " + listed(treatment.discrete));
    if (!treatment.spiked.empty())
        progress.note("with a spike of equal values: " + listed(treatment.spiked));
    Strings transformed;
    for (const auto& [name, transform] : treatment.transforms) transformed.push_back(name);
    if (!options.transform && !transformed.empty())
        progress.note("transformed against skew: " + listed(transformed));
    if (treatment.principal_components > 0)
        progress.note("projected on " +
                      counted(treatment.principal_components, "principal component"));
    if (training.weight_unit < 1)
        progress.note(
            fmt::format("the weights average {:.4g}; the criteria take them as averaging 1",
                        training.weight_unit));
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

void require_rows(Index components, Index count, std::string_view noun) {
    if (count >= components) return;
    throw Error("cannot fit {} to only {}; lower -k", counted(components, "component"),
                counted(count, noun));
}

/// Sorts the components after the first `fixed` by their means in the table's units.
void sort_by_means(Model& model, Index fixed) {
    const Matrix<double> means = model.in_table_units().means;
    auto order = first_indices(means.rows());
    std::stable_sort(order.begin() + fixed, order.end(), [&](Index a, Index b) {
        return std::ranges::lexicographical_compare(means.row(a), means.row(b));
    });
    model.mixture = model.mixture.select(order);
    if (model.moments) model.moments = model.moments->select(order);
}

std::vector<Index> group_components(const Problem& problem, const Mixture& mixture,
                                    const FitOptions& options) {
    const auto& [wanted, clusters] = options.merge;
    if (!wanted) return first_indices(mixture.components());
    // Classes are never merged, so new labels may need new clusters.
    if (options.from && !clusters &&
        (problem.classes == 0 ||
         options.from->cluster_of[problem.classes - 1] == problem.classes - 1))
        return options.from->cluster_of;
    if (clusters > mixture.components() || clusters.value_or(problem.classes) < problem.classes)
        throw Error("--merge must be from {} to {}, the number of components",
                    std::max<Index>(problem.classes, 1), mixture.components());
    const ModelSpec spec{mixture.model, mixture.components()};
    const Index size = SearchBudget(problem, spec).rows;
    return cluster_components(subsample_for(problem, spec, size, options.search), mixture,
                              clusters);
}

}  // namespace

Fit fit(const TrainingRows& training, const FitOptions& options, Progress& progress) {
    const Index classes = std::ssize(training.classes);
    const Index rows = training.chosen.size();
    if (!options.components.empty()) require_rows(options.components[0], rows, "row");
    Model model = choose_columns(training, options);
    model.classes = training.classes;
    model.automatic = options.automatic;
    report_columns(model, training, options, progress);

    EncodedRows encoded(model, training);
    if (options.automatic && !options.noise) encoded.leave_out_outliers(progress);
    CandidateGrid grid = resolve_grid(options, rows, model, classes);
    const Array& labels = encoded.data().supervision.partial_labels;
    if (labels.size() > 0 && !options.from)
        restrict_to_labels(grid, training.classes, labels.as<Index>());

    Problem problem = encoded.problem(grid.components.back());
    problem.noise = options.noise;
    problem.distinct_rows =
        distinct_rows(*problem.data.rows, std::max(grid.components.back(), grid.extend_to));
    require_rows(grid.components[0], std::ssize(problem.distinct_rows), "distinct row");
    progress.detail(fmt::format("computing in {}", name_of(problem.arithmetic)));

    const SearchOptions search = resolve_search(options, model.encoding);
    Selection selection =
        options.from ? warm_start(problem, options.from->mixture, grid.models[0], search, progress)
                     : select_model(problem, grid, search, progress);
    selection.cross_validated = options.prefers_classifier && classes > 1 && labels.size() > 0 &&
                                std::ranges::count(labels.as<Index>(), -1) == 0;
    if (selection.cross_validated) selection.winner = best_classifier(problem, selection);
    model.mixture = selection.best().mixture;
    if (!model.encoding.is_identity()) {
        const auto [moments, log_jacobian] = encoded.in_table_units(model.mixture);
        model.moments = moments;
        set_modal_levels(model, first_indices(moments.components()), *model.moments);
        selection.add_to_log_likelihoods(log_jacobian);
    }
    if (!options.from) sort_by_means(model, classes);
    model.cluster_of = group_components(problem, model.mixture, options);
    return {.model = std::move(model),
            .selection = std::move(selection),
            .rows = problem.data.rows->rows(),
            .total_weight = problem.data.total_weight(),
            .weight_unit = training.weight_unit,
            .floor = problem.floor.minimum};
}

}  // namespace latent::gmm
