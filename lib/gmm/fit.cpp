#include "gmm/fit.hpp"

#include <set>

#include "checkpoint/scope.hpp"
#include "gmm/fit_report.hpp"
#include "gmm/search/finish.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr Index usual_components = 9;
constexpr Index most_unasked_components = 30;

/// Matrices need more rows than columns. In many columns their eigenvectors are too slow to find
/// at every iteration of a sweep, and in very many so is everything else about them.
std::vector<Covariance> suitable_models(Index rows, Index width) {
    std::vector<Covariance> models;
    for (const auto& name : names(Covariance{})) {
        const Covariance model = parse_choice<Covariance>(name).value();
        const Index widest = model == Covariance::tied || model == Covariance::full ? 200 : 50;
        if (!has_matrices(model) || (width < rows && width <= widest)) models.push_back(model);
    }
    return models;
}

Choices choices_of(const FitOptions& options, const Table& table, Index classes) {
    Choices choices{options.components, options.models, options.criterion};
    if (options.from) {
        choices.components = {options.from->mixture.components()};
        if (choices.models.empty()) choices.models = {options.from->mixture.model};
    }
    if (choices.models.empty())
        choices.models = suitable_models(table.values->rows(), table.schema.width());
    if (choices.components.empty()) {
        for (Index more = 0; more < usual_components; ++more)
            choices.components.push_back(std::max<Index>(classes, 1) + more);
        choices.extension = most_unasked_components;
    }
    constexpr Index widest_matrix = 10'000;
    if (std::ranges::any_of(choices.models, has_matrices) && table.schema.width() > widest_matrix) {
        throw Error(
            "covariance matrices are limited to {}, and there are {}; try --covariance diag",
            counted(widest_matrix, "column"), table.schema.width());
    }
    return choices;
}

/// Each class needs a component, and each further component a row without a label.
void fit_to_labels(Choices& choices, const Strings& names, const RowSupervision& supervision) {
    const Index classes = std::ssize(names);
    const std::set<Index> present(supervision.partial_labels.as<Index>().begin(),
                                  supervision.partial_labels.as<Index>().end());
    for (Index k = 0; k < classes; ++k) {
        if (!present.contains(k))
            throw Error("the rows labelled {} have nothing but gaps", in_quotes(names[k]));
    }
    const Index unlabelled = std::ranges::count(supervision.partial_labels.as<Index>(), -1);
    std::erase_if(choices.components, [&](Index components) {
        return components < classes || components > classes + unlabelled;
    });
    choices.extension = std::min(choices.extension, classes + unlabelled);
    if (choices.components.empty())
        throw Error(
            "-k does not suit the labels: they name {} classes, and leave {} for further "
            "components",
            classes, counted(unlabelled, "row"));
}

/// The rows that have a weight, and at least one value.
RowSet rows_that_count(const Table& table, const RowSupervision& supervision) {
    std::vector<Index> blank;
    for_each_own_block(*table.values, [&](Index first, const Array& block) {
        refuse_infinity(block, first, table.schema);
        block.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows; ++i) {
                if (std::ranges::all_of(values.row(i), [](auto x) { return std::isnan(x); }))
                    blank.push_back(first + i);
            }
        });
    });
    std::vector<bool> counts(table.values->rows(), true);
    for (const Index row : ranks::all_gather(blank)) counts[row] = false;
    for (Index row = 0; row < supervision.sample_weights.size(); ++row)
        counts[row] = counts[row] && supervision.weight(row) > 0;
    RowSet rows(std::move(counts));
    if (rows.size() == 0) throw Error("no row has both a value and a weight");
    return rows;
}

Problem pose(const Table& table, const Summary& summary, const CollinearColumns& collinear,
             RowSupervision supervision, Index most_components) {
    const auto free = collinear.free_columns();
    const bool gaps = std::ranges::any_of(
        free, [&](Index j) { return summary.columns[j].values < table.values->rows(); });
    const Rows rows =
        collinear.derived.empty()
            ? table.values
            : cache_rows(transformed(table.values, table.values->type(), std::ssize(free),
                                     [collinear](const Array& block, Index /*first*/) {
                                         return collinear.free_part(block);
                                     }));
    Problem problem({rows, std::move(supervision), gaps}, take(summary.columns, free));
    const double copies = static_cast<double>(summary.sample.rows()) /
                          static_cast<double>(summary.distinct_sample_rows);
    if (copies >= 2 && summary.distinct_sample_rows <= most_components) {
        // With a component for each kind of row, the ties are all that there is to find.
        problem.floor.coarse.clear();
        std::ranges::fill(problem.floor.credited, 0);
    } else {
        problem.copies = std::min(copies, 3.0);  // more come from a coarse grid, not from copying
    }
    return problem;
}

/// Scales the weights up to average 1 if they average less, and gives their former unit.
double scale_weights(RowSupervision& supervision, Index rows) {
    if (supervision.sample_weights.size() == 0) return 1;
    const double unit =
        std::min(Observations{nullptr, supervision}.total() / static_cast<double>(rows), 1.0);
    auto weights = supervision.sample_weights.to_vector<double>();
    for (double& weight : weights) weight /= unit;
    supervision.sample_weights = Array::of(weights);
    return unit;
}

Selection continued(const Problem& problem, const Mixture& earlier, Covariance model,
                    const SearchOptions& options, Progress& progress) {
    Mixture start = earlier.as(model);
    if (problem.noise && !earlier.noise) {
        start.noise = problem.first_noise();
        start.normalise();
    }
    const EmResult fit =
        within("the start failed", [&] { return converge(problem, start, options, progress); });
    return {{{{model, earlier.components()}, fit, "", !fit.spikes.empty()}}};
}

Mixture in_order(const Mixture& mixture, Index fixed) {
    auto order = first_indices(mixture.components());
    std::stable_sort(order.begin() + fixed, order.end(), [&](Index a, Index b) {
        return std::ranges::lexicographical_compare(mixture.means.row(a), mixture.means.row(b));
    });
    return mixture.select(order);
}

}  // namespace

Fit fit(const Table& all, const Supervision& supervision, const FitOptions& options,
        Progress& progress) {
    const Index classes = std::ssize(supervision.classes);
    const RowSet rows = rows_that_count(all, supervision.rows);
    const Table table{cache_rows(with_rows(all.values, rows)), all.schema};
    RowSupervision row_supervision = supervision.rows.select(rows);
    Choices choices = choices_of(options, table, classes);
    if (row_supervision.partial_labels.size() > 0 && !options.from)
        fit_to_labels(choices, supervision.classes, row_supervision);
    const auto require = [&](Index count, std::string_view noun) {
        if (count < choices.components[0])
            throw Error("cannot fit {} to only {}; lower -k",
                        counted(choices.components[0], "component"), counted(count, noun));
    };
    require(rows.size(), "row");

    const Summary summary = summarise(table, MissingPolicy::allow);
    const auto collinear = checkpointed("redundancy", [&] {
        const bool matrices = std::ranges::any_of(choices.models, has_matrices);
        return options.from ? options.from->collinear
                            : find_collinear_columns(*table.values, summary, matrices);
    });
    const auto distinct =
        distinct_rows(*table.values, std::max(choices.components.back(), choices.extension));
    require(std::ssize(distinct), "distinct row");
    if (collinear.free_columns().empty())
        throw Error("every column is constant, so there is nothing to fit");
    if (options.from) options.from->check_suits(table, summary);
    warn_of_columns(summary, collinear, table.schema, options.noise, progress);

    const double weight_unit = scale_weights(row_supervision, rows.size());
    if (weight_unit < 1)
        progress.note(fmt::format(
            "the weights average {:.4g}; the criteria take them as averaging 1", weight_unit));
    Problem problem =
        pose(table, summary, collinear, std::move(row_supervision), choices.components.back());
    problem.classes = classes;
    problem.noise = options.noise;
    progress.detail(fmt::format("computing in {}", name_of(problem.arithmetic)));

    Selection selection =
        options.from
            ? continued(problem, options.from->mixture, choices.models[0], options.search, progress)
            : select(problem, choices, options.search, distinct, progress);
    const Mixture& best = selection.best().mixture;
    Model model{table.schema, collinear, in_order(best, options.from ? best.components() : classes),
                supervision.classes};
    Fit result{.model = std::move(model),
               .selection = std::move(selection),
               .rows = rows.size(),
               .total = problem.data.total(),
               .weight_unit = weight_unit,
               .floor = problem.floor.least};

    report_fit(result, options, progress);
    return result;
}

}  // namespace latent::gmm
