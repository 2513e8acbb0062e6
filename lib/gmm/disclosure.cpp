// A row can be recovered from a mixture in three ways:
// - It is one of a few rows in a component, or of a few that have a value in some column there.
// - Its weight makes up much of a component, whose mean is then near it.
// - It alone differs from the others in a column j, as with a rare flag or an outlier. The
//   mean and variance then give that value, and column j of a covariance matrix is a multiple of
//   the whole row minus the mean. The same holds for any linear combination of columns.
#include "gmm/disclosure.hpp"

#include <cmath>
#include <numeric>

#include "gmm/fit_report.hpp"
#include "gmm/score/scorer.hpp"
#include "math/eigen.hpp"
#include "math/exact_sums.hpp"
#include "math/stats/disclosure.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// Three or four rounded rows can be found from their covariance matrix by exhaustive search.
constexpr Index min_rows_for_matrix = 5;
constexpr double max_weight_share = 0.4;
constexpr double max_scatter_share = 0.99;
constexpr double min_responsibility = 1e-6;
constexpr double member_responsibility = 0.1;  // above it, a row is one of a component's few

/// A row's part in a component.
struct Membership {
    Index row;
    Index component;
    double responsibility;
    double mass;                         ///< that, times the row's weight
    std::span<const double> deviations;  ///< from the component's mean, in all columns
    double squared_distance;             ///< Mahalanobis; 0 if the row has missing values
};

/// Visits this rank's rows that have a weight.
void for_each_membership(const Model& model, const RowSource& rows,
                         const RowSupervision& supervision,
                         Callback<void(const Membership&)> visit) {
    const Scorer scorer(model.mixture);
    Matrix<double> means(model.mixture.components(), rows.columns());
    for (Index k = 0; k < means.rows(); ++k)
        model.collinear.complete(model.mixture.means.row(k), means.row(k));
    std::vector<double> deviations(rows.columns());
    const auto log_joint = [](const Scores& scores, Index i, Index k) {
        return scores.log_likelihoods[i] + std::log(scores.probabilities(i, k));
    };
    const Scores at_means = scorer(Array::of(model.mixture.means.view()));
    for_each_own_block(rows, [&](Index first, const Array& block) {
        const Scores scores = scorer(model.collinear.free_part(block));
        const Matrix<double> values = block.to_matrix();
        for (Index i = 0; i < values.rows(); ++i) {
            const Index label = supervision.label(first + i);
            const double weight = supervision.weight(first + i);
            for (Index k = 0; weight > 0 && k < means.rows(); ++k) {
                const double share = label < 0 ? scores.probabilities(i, k) : label == k ? 1 : 0;
                if (share < min_responsibility) continue;
                std::ranges::transform(values.row(i), means.row(k), deviations.begin(),
                                       std::minus());
                const double distance = 2 * (log_joint(at_means, k, k) - log_joint(scores, i, k));
                const bool known =
                    std::isfinite(distance + std::reduce(deviations.begin(), deviations.end()));
                visit({first + i, k, share, share * weight, deviations, known ? distance : 0});
            }
        }
    });
}

/// Sums over the values that each component has in each column.  [K×D]
struct ColumnSums {
    ColumnSums(const Model& model, const RowSource& source, const RowSupervision& supervision)
        : rows(model.mixture.components(), source.columns()), mass(rows), scatter(rows) {
        const Index size = std::ssize(rows.values());
        ExactSums totals(3 * size);
        for_each_membership(model, source, supervision, [&](const Membership& member) {
            for (Index j = 0; j < source.columns(); ++j) {
                const double deviation = member.deviations[j];
                if (std::isnan(deviation)) continue;
                const Index at = member.component * source.columns() + j;
                totals.add(at, member.responsibility);
                totals.add(size + at, member.mass);
                totals.add(2 * size + at, member.mass * deviation * deviation);
            }
        });
        totals.add_other_ranks();
        for (Index at = 0; auto* const part : {&rows, &mass, &scatter}) {
            for (double& value : part->values()) value = totals[at++];
        }
    }

    Matrix<double> rows;
    Matrix<double> mass;
    Matrix<double> scatter;
};

/// The rules at the top of this file, for one model.
class Exposure {
public:
    Exposure(const Model& model, const RowSource& source, const RowSupervision& supervision)
        : sums_(model, source, supervision), matrices_(model.mixture.has_matrices()) {
        if (structure_of(model.mixture.model).orientation == Sharing::equal) pool_scatter();
        for_each_membership(model, source, supervision, [&](const Membership& member) {
            if (exposes(member) && (rows.empty() || rows.back() != member.row))
                rows.push_back(member.row);
        });
        rows = ranks::all_gather(rows);
    }

    bool is_small(Index k) const {
        return too_few(std::ranges::max(sums_.rows.row(k)),
                       matrices_ ? min_rows_for_matrix : fewest_rows);
    }
    bool has_few_values(Index k, Index column) const { return too_few(sums_.rows(k, column)); }

    std::vector<Index> rows;  ///< that are exposed

private:
    /// Where the components share their axes, a row must stand out among all.
    void pool_scatter() {
        pooled_mass_ = as_eigen(sums_.mass).rowwise().maxCoeff().sum();
        as_eigen(sums_.scatter).rowwise() = as_eigen(sums_.scatter).colwise().sum().eval();
    }

    bool exposes(const Membership& member) const {
        const Index k = member.component;
        if (is_small(k)) return member.responsibility > member_responsibility;
        Index dominated = 0;
        for (Index j = 0; j < std::ssize(member.deviations); ++j) {
            const double deviation = member.deviations[j];
            if (std::isnan(deviation)) continue;
            if (has_few_values(k, j)) {
                if (member.responsibility > member_responsibility) return true;
                continue;
            }
            const double share = member.mass / sums_.mass(k, j);
            if (share > max_weight_share) return true;
            // Without the row, the scatter falls by mass · deviation² / (1 − share).
            const double own = member.mass * deviation * deviation;
            if (own > max_scatter_share * (1 - share) * sums_.scatter(k, j)) ++dominated;
        }
        // The same in any direction, as where one row breaks a sum: its leverage is near 1.
        const double own_mass = std::ranges::max(sums_.mass.row(k));
        const double leverage =
            member.mass * member.squared_distance / (pooled_mass_ > 0 ? pooled_mass_ : own_mass);
        if (matrices_ && leverage > max_scatter_share * (1 - member.mass / own_mass)) return true;
        // In a wide table of sparse columns nearly every row dominates a few.
        return dominated >= (matrices_ ? 1 : divide_up(std::ssize(member.deviations), 10));
    }

    ColumnSums sums_;
    bool matrices_;
    double pooled_mass_ = 0;
};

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

/// The `kept` components as a start for the remaining rows, in which more columns may be derived.
Model next_start(const Model& model, std::span<const Index> kept, const Exposure& exposure,
                 const Table& table, const Supervision& supervision) {
    auto rows = first_indices(table.values->rows());
    std::erase_if(rows, [&](Index row) { return supervision.rows.weight(row) == 0; });
    const Table rest{with_rows(table.values, rows), table.schema};
    const Summary summary = summarise(rest, MissingPolicy::allow);
    const auto collinear =
        find_collinear_columns(*rest.values, summary, model.mixture.has_matrices());

    Mixture expanded = over_all_columns(model.mixture, model.collinear);
    for (const Index k : kept) {
        for (Index j = 0; j < expanded.dimensions(); ++j) {
            if (!exposure.has_few_values(k, j)) continue;
            // With no value left to move them, EM would keep these as they are.
            for (Index i = 0; expanded.has_matrices() && i < expanded.dimensions(); ++i)
                expanded.matrix(k)(i, j) = expanded.matrix(k)(j, i) = 0;
            expanded.means(k, j) = summary.columns[j].mean;
            expanded.variance(k, j) = summary.columns[j].deviation * summary.columns[j].deviation;
        }
    }
    Mixture start = expanded.select(kept).marginal(collinear.free_columns());
    start.normalise();
    return {model.schema, collinear, start, supervision.classes};
}

}  // namespace

std::optional<SafeFit> without_exposed_rows(Model model, const Table& table,
                                            Supervision supervision, const FitOptions& options,
                                            Progress& progress) {
    const Index components = model.mixture.components();
    const Index max_withheld = usable_rows(table, supervision.rows).size() / 2;
    constexpr std::string_view context = "without the rows that --model-only leaves out";
    std::optional<Fit> refitted;
    const auto refit = [&](const Model& start) {
        Progress silent;
        refitted = within(context, [&] {
            return fit(table, supervision, {.noise = options.noise, .from = start}, silent);
        });
        model = refitted->model;
    };
    if (auto& noise = model.mixture.noise) {
        for (Index d = 0; d < model.mixture.dimensions(); ++d)
            round_outward(noise->low[d], noise->high[d]);
        refit(model);
    }

    Index withheld = 0;
    while (true) {
        const Exposure exposure(model, *table.values, supervision.rows);
        auto kept = first_indices(model.mixture.components());
        std::erase_if(kept, [&](Index k) { return exposure.is_small(k); });
        if (exposure.rows.empty() && std::ssize(kept) == model.mixture.components()) break;
        withheld += std::ssize(exposure.rows);
        leave_out(exposure.rows, table.values->rows(), supervision.rows);
        if (kept.empty() || withheld > max_withheld) {
            throw Error(
                "most rows could be read from this model, so it cannot be written with "
                "--model-only; use more rows, a lower -k or --covariance diag");
        }
        keep_classes(kept, supervision, progress);
        refit(
            within(context, [&] { return next_start(model, kept, exposure, table, supervision); }));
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
