#include "report/separation.hpp"

#include <cmath>

#include "chain/pairing.hpp"
#include "chain/results.hpp"
#include "formats/features.hpp"
#include "math/eigen.hpp"
#include "math/random.hpp"
#include "metrics/silhouette.hpp"
#include "preprocess/scaling.hpp"
#include "table/categories.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

struct Space {
    std::string name;  ///< the value of the key silhouette_space
    Table table;
    Rows groups;
};

/// A wider table would leave a sample of under 500 rows, and its distances say little.
constexpr Index most_silhouette_columns = 10'000;

/// The time grows as rows² × columns. On 5,000 rows the standard error is below 0.01.
Index silhouette_sample_size(Index columns) {
    constexpr double most_products = 2.5e9;  // about a second
    const double rows = std::sqrt(most_products / static_cast<double>(columns));
    return std::min<Index>(static_cast<Index>(rows), 5000);
}

/// Whether the model is a mixture of a table's own columns, and not of an embedding.
bool is_mixture_of_table(const store::Document& results) {
    if (results.stages.size() != 1) return false;
    const Schema schema = results.model_schema();
    const auto clusters = chain::describe_stage(results.stages[0]).clusters;
    return clusters && !clusters->over_embedding &&
           !(results.embedding && schema.columns == latent_columns(results.embedding->columns()));
}

/// The numeric columns that the model was fitted to, if `table` has them all; else all it has.
Table fitted_columns(const Table& table, const store::Document& results) {
    const Schema fitted = numeric_part(results.model_schema());
    const auto places = find_columns(table.schema.columns, fitted.columns);
    if (places.empty() || std::ranges::count(places, -1) > 0) return table;
    return {with_columns(table.values, places), fitted};
}

Space given_space(const store::Document& data, const store::Document& results, const Rows& groups,
                  Progress& progress) {
    const auto pairing = chain::pair_rows(data, results);
    if (!pairing) {
        throw Error("{} does not have the rows of {}; give --data the table that those came from",
                    data.name, results.name);
    }
    report_pairing(*pairing, data, results, progress);
    return {data.data ? "data" : "embedding", fitted_columns(data.table(), results),
            pairing->arranged(groups)};
}

std::optional<Space> sampled_space(const store::Document& results, Index seed, Progress& progress) {
    const auto model = chain::Chain::of(results);
    const Index columns = numeric_part(model.schema()).width();
    if (columns == 0 || columns > most_silhouette_columns) return {};
    progress.note(
        "the file has no data, so the silhouette is estimated from the model; for that "
        "of the rows, add --data TABLE");
    const auto drawn = model.sample({seed, 0, silhouette_sample_size(columns), {}, true});
    const Table features = formats::match_features(drawn, model.schema(), progress);
    return Space{
        "model", drawn.table(),
        chain::results_in_memory(drawn, features, results.stages, progress).rows.find("cluster")};
}

/// Counts are log-normalised, or their distances would be those of the rows' totals.
Matrix<double> comparable_values(const Table& table, std::span<const Index> rows) {
    const Array values = gathered(*table.values, rows);
    Matrix<double> numbers = values.to_matrix();
    if (rows.empty() || !(as_eigen(numbers).array() >= 0).all() || !as_eigen(numbers).allFinite())
        return numbers;
    const Table sample{rows_of(values), table.schema};
    const auto size = library_size_if_counts(sample, summarise(sample));
    return size ? log_normalised(sample.values, *size)->all().to_matrix() : numbers;
}

/// A sample of the rows that have a group and a value. A missing value becomes its column's mean.
struct GroupedPoints {
    GroupedPoints(const Space& space, bool has_noise, Index seed) {
        std::vector<bool> grouped(space.groups->rows());
        for_each_name(*space.groups, [&](Index row, const std::string& name) {
            grouped[row] = !name.empty() && !(has_noise && name == "-1");
        });
        const RowSet candidates(std::move(grouped));
        const Index size = silhouette_sample_size(space.table.schema.width());
        auto rows = candidates.at(Random(seed, "silhouette").subset(candidates.size(), size));
        const Matrix<double> values = comparable_values(space.table, rows);
        const auto kept = indices_where(values.rows(), [&](Index i) {
            return as_eigen(values).row(i).array().isFinite().any();
        });
        if (kept.empty()) return;

        const CodedColumn names(*with_rows(space.groups, take(rows, kept)));
        groups.assign(names.codes.begin(), names.codes.end());
        points = transposed(Array::of(take(values, kept).view())).to_matrix();
        for (Index d = 0; d < points.rows(); ++d) {
            auto column = as_eigen(points).row(d).array();
            const double observed = std::max(column.isFinite().cast<double>().sum(), 1.0);
            const double mean = column.isFinite().select(column, 0).sum() / observed;
            column = column.isFinite().select(column - mean, 0);
        }
    }

    void standardise() {
        for (Index d = 0; d < points.rows(); ++d) as_eigen(points).row(d).normalize();
    }

    Matrix<double> points;  ///< centred, as columns  [D×N]
    std::vector<Index> groups;
};

}  // namespace

Report report_separation(const store::Document& results, const std::string& predicted,
                         const SeparationOptions& options, bool may_estimate, Progress& progress) {
    const Rows groups = results.rows.find(predicted);
    const bool of_table = is_mixture_of_table(results);
    std::optional<Space> space;
    if (options.data) {
        space = given_space(*options.data, results, groups, progress);
    } else if (results.embedding && !of_table) {
        space = {"embedding", embedding_table(results.embedding), groups};
    } else if (results.data) {
        space = {"data", fitted_columns(*results.data, results), groups};
    } else if (may_estimate && of_table && predicted == "cluster") {
        space = sampled_space(results, options.seed, progress);
    }
    if (!space) {
        if (may_estimate) progress.note("for the silhouette, name a table of numbers with --data");
        return {};
    }
    if (space->table.schema.width() > most_silhouette_columns) {
        progress.note("there is no silhouette in over 10,000 columns; give --data an embedding");
        return {};
    }
    GroupedPoints sample(*space, predicted.ends_with("cluster"), options.seed);
    const auto silhouette = metrics::silhouette(sample.points, sample.groups);
    if (!silhouette) {
        progress.note("there is no silhouette, as that needs two clusters");
        return {};
    }
    Report report;
    report.add("silhouette", *silhouette);
    if (space->name != "embedding") {
        sample.standardise();
        report.add("standardised_silhouette",
                   metrics::silhouette(sample.points, sample.groups).value());
    }
    report.add("silhouette_space", space->name);
    report.add("silhouette_rows", std::ssize(sample.groups));
    return report;
}

}  // namespace latent
