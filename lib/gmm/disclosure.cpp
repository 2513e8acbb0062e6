#include "gmm/disclosure.hpp"

#include "gmm/exposure.hpp"
#include "gmm/fit_report.hpp"
#include "gmm/training_rows.hpp"
#include "math/stats/disclosure.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

void leave_out(std::span<const Index> rows, Index total, RowSupervision& supervision) {
    std::vector<double> weights(total);
    for (Index row = 0; row < total; ++row) weights[row] = supervision.weight(row);
    for (const Index row : rows) weights[row] = 0;
    supervision.sample_weights = Array::of(weights);
}

/// Keeps the classes of the `kept` components, and renumbers the labels to match.
void keep_classes(std::span<const Index> kept, Supervision& supervision, Progress& progress) {
    Strings classes;
    std::vector<Index> numbers(supervision.classes.size(), -1);
    for (Index k = 0; k < std::ssize(numbers); ++k) {
        if (std::ranges::binary_search(kept, k)) {
            numbers[k] = std::ssize(classes);
            classes.push_back(supervision.classes[k]);
        } else {
            progress.warn(
                fmt::format("--model-only leaves out the class {}, which has too few rows",
                            in_quotes(supervision.classes[k])));
        }
    }
    supervision.classes = classes;
    if (supervision.rows.partial_labels.size() == 0) return;
    auto labels = supervision.rows.partial_labels.to_vector<Index>();
    for (Index& label : labels) label = label < 0 ? -1 : numbers[label];
    supervision.rows.partial_labels = Array::of(labels);
}

/// The safe components as a start for the remaining rows, in which more columns may be derived.
Model next_start(const Model& model, const Exposure& exposure, const Table& table,
                 const Supervision& supervision) {
    const auto& kept = exposure.safe_components;
    auto rows = first_indices(table.values->rows());
    std::erase_if(rows, [&](Index row) { return supervision.rows.weight(row) == 0; });
    const Table rest{with_rows(table.values, rows), table.schema};
    const Summary summary = summarise(rest, MissingPolicy::allow);
    const auto collinear =
        find_collinear_columns(*rest.values, summary, model.mixture.has_matrices());

    Mixture expanded = over_all_columns(model.mixture, model.collinear);
    for (const Index k : kept) {
        for (Index j = 0; j < expanded.dimensions(); ++j) {
            if (!too_few(exposure.values(k, j))) continue;
            // With no value left to move them, EM would keep these as they are.
            for (Index i = 0; expanded.has_matrices() && i < expanded.dimensions(); ++i)
                expanded.matrix(k)(i, j) = expanded.matrix(k)(j, i) = 0;
            expanded.means(k, j) = summary.columns[j].mean;
            expanded.variance(k, j) = summary.columns[j].deviation * summary.columns[j].deviation;
        }
    }
    Mixture start = expanded.select(kept).marginal(collinear.free_columns());
    start.normalise();
    return {model.schema,
            collinear,
            {std::vector<ColumnEncoding>(start.dimensions())},
            start,
            first_indices(start.components()),
            supervision.classes,
            model.automatic};
}

/// That of every continuous column, if they all have the same.
std::optional<Transform> common_transform(const Encoding& encoding) {
    const auto columns = take(encoding.columns, encoding.continuous_columns());
    const Transform first = columns.empty() ? Transform() : columns[0].transform;
    if (std::ranges::count(columns, first, &ColumnEncoding::transform) < std::ssize(columns))
        return {};
    return first;
}

FitOptions warm_start_from(const Model& start, const FitOptions& options) {
    return {.automatic = start.automatic,
            .merge = options.merge,
            .noise = options.noise,
            .from = start};
}

/// For a fit to the remaining rows. An encoding depends on the rows too, and is chosen anew.
FitOptions next_fit(const Model& model, const Exposure& exposure, const Table& table,
                    const Supervision& supervision, FitOptions options) {
    const Index components = std::ssize(exposure.safe_components);
    if (options.merge.clusters > components) options.merge.clusters = components;
    if (options.from && !options.merge.clusters) options.merge.wanted = model.is_merged();
    if (model.encoding.is_identity() && !options.merge.wanted)
        return warm_start_from(next_start(model, exposure, table, supervision), options);
    options.components = {components};
    options.models = {model.mixture.model};
    if (options.from) options.transform = common_transform(model.encoding);
    options.from.reset();
    return options;
}

}  // namespace

std::optional<SafeFit> without_exposed_rows(Model model, const Table& table,
                                            Supervision supervision, const FitOptions& options,
                                            Progress& progress) {
    const Index components = model.mixture.components();
    const Index max_withheld = usable_rows(table, supervision.rows).size() / 2;
    constexpr std::string_view context = "without the rows that --model-only leaves out";
    std::optional<Fit> refitted;
    const auto refit = [&](const FitOptions& next) {
        Progress silent;
        refitted = fit(TrainingRows(table, supervision), next, silent);
        model = refitted->model;
    };
    Index withheld = 0;
    while (true) {
        if (auto& noise = model.mixture.noise) {
            const Noise before = *noise;
            for (Index d = 0; d < model.mixture.dimensions(); ++d)
                round_outward(noise->low[d], noise->high[d]);
            if (noise->low != before.low || noise->high != before.high)
                within(context, [&] { refit(warm_start_from(model, options)); });
        }
        const Exposure exposure = find_exposure(model, table, supervision.rows);
        const auto& kept = exposure.safe_components;
        if (exposure.rows.empty() && std::ssize(kept) == model.mixture.components()) break;
        withheld += std::ssize(exposure.rows);
        leave_out(exposure.rows, table.values->rows(), supervision.rows);
        if (kept.empty() || withheld > max_withheld) {
            throw Error(
                "most rows could be read from this model, so it cannot be written with "
                "--model-only; use more rows, a lower -k or --covariance diag");
        }
        keep_classes(kept, supervision, progress);
        within(context, [&] { refit(next_fit(model, exposure, table, supervision, options)); });
    }
    if (!refitted) return {};
    SafeFit safe{std::move(*refitted), std::move(supervision), {}};
    if (withheld == 0 && model.mixture.components() == components) return safe;
    safe.withheld_rows = withheld;
    progress.warn(fmt::format(
        "--model-only leaves out {} that could be read from the model, which now has {}",
        counted(withheld, "row"), counted(model.mixture.components(), "component")));
    return safe;
}

Record SafeFit::save(const Record& original, const FitOptions& options) const {
    Record record = save_fit(fit, options);
    if (withheld_rows) {
        record.values["withheld_rows"] = *withheld_rows;
    } else {
        record.put("candidates", original.group("candidates"));
    }
    return record;
}

}  // namespace latent::gmm
