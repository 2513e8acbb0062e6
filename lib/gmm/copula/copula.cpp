#include "gmm/copula/copula.hpp"

#include <cmath>
#include <numeric>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/disclosure.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

constexpr double score_margin = 1.5;  // beyond the outer knots; it bounds an outlier's influence

// A shared component has this many rows, and its mean is rounded to this step. A single value that
// differs from the others' is then known only to a sixth of its column's deviation, or less well.
constexpr Index fewest_shared_rows = 10;
constexpr double shared_mean_step = 1.0 / 32;

Copula::Cluster load_cluster(const Record& record, const Copula& copula, Index cluster_count) {
    Copula::Cluster cluster{record.integer("number"), record.number("weight"),
                            record.integer("rows")};
    if (cluster.number < -1 || cluster.number >= cluster_count)
        throw Error("the mixture has no cluster {}", cluster.number);
    cluster.quantiles =
        PiecewiseLinear::load(record.group("quantiles"), std::ssize(copula.numeric));
    if (!copula.levels.empty())
        cluster.level_weights = record.numbers(
            "level_weights", {std::reduce(copula.levels.begin(), copula.levels.end())});
    cluster.shares =
        record.matrix("shares", std::ssize(copula.members), copula.members[0].components());
    const auto shares = as_eigen(cluster.shares).array();
    if (!(cluster.weight > 0 && std::isfinite(cluster.weight)) || cluster.rows < 1 ||
        (shares < 0).any() || (shares.rowwise().sum() <= 0).any() ||
        (as_eigen(cluster.level_weights).array() < 0).any())
        throw Error("its weight, rows and shares must be positive");
    return cluster;
}

Mixture load_member(const Record& record, const Copula& copula) {
    Mixture member = Mixture::load(record);
    if (member.dimensions() != std::ssize(copula.numeric) ||
        member.categories.levels != copula.levels || member.noise ||
        (!copula.members.empty() && member.components() != copula.members[0].components()))
        throw Error("it does not fit the columns, or the other members");
    member.check();
    return member;
}

}  // namespace

Copula::Copula(const Schema& schema) {
    for (Index j = 0; j < schema.width(); ++j) {
        if (schema.is_categorical(j)) levels.push_back(schema.level_count(j));
        (schema.is_categorical(j) ? categorical : numeric).push_back(j);
    }
    collinear.width = std::ssize(numeric);
}

Array Copula::encoded(MatrixView<const double> rows) const {
    Array result(Type::float32, {rows.rows, rows.columns});
    const auto out = result.matrix<float>();
    const Index width = std::ssize(numeric);
    for (Index i = 0; i < rows.rows; ++i) {
        for (Index d = 0; d < width; ++d) {
            const double value = rows(i, numeric[d]);
            out(i, d) = static_cast<float>(
                std::isnan(value) ? value
                                  : std::clamp(scores[d](value), scores[d].y.front() - score_margin,
                                               scores[d].y.back() + score_margin));
        }
        for (Index c = 0; c < std::ssize(categorical); ++c)
            out(i, width + c) = static_cast<float>(rows(i, categorical[c]));
    }
    return result;
}

std::pair<double, double> Copula::range(Index d) const {
    std::pair ends(HUGE_VAL, -HUGE_VAL);
    for (const Cluster& cluster : clusters) {
        ends.first = std::min(ends.first, cluster.quantiles[d].y.front());
        ends.second = std::max(ends.second, cluster.quantiles[d].y.back());
    }
    return ends;
}

const Copula::Cluster* Copula::find_cluster(Index number) const {
    const auto found = std::ranges::find(clusters, number, &Cluster::number);
    return found == clusters.end() ? nullptr : &*found;
}

Copula Copula::redacted() const {
    // One member is kept, since the components of two may differ by a single row. They all get the
    // pooled covariance: a component's own gives away a row that alone varies in some column.
    const Mixture& member = members[0];
    double rows = 0;
    for (const Cluster& cluster : clusters) rows += static_cast<double>(cluster.rows);
    const double heaviest = std::ranges::max(member.weights);
    auto kept = first_indices(member.components());
    std::erase_if(kept, [&](Index k) {
        return member.weights[k] < heaviest &&
               too_few(member.weights[k] * rows, fewest_shared_rows);
    });
    Mixture shared = member.select(kept);
    shared.normalise();
    as_eigen(shared.covariances).rowwise() = as_eigen(mean_row(member.covariances, member.weights));
    for (double& mean : shared.means.values())
        mean = shared_mean_step * std::round(mean / shared_mean_step);

    Copula result = *this;
    result.hashes.clear();
    for (Cluster& cluster : result.clusters) {
        for (PiecewiseLinear& quantiles : cluster.quantiles)
            quantiles = redacted_quantiles(quantiles, cluster.rows);
        // One pseudo-observation is spread over the components, for a cluster that has lost its
        // own.
        Matrix<double> shares(1, shared.components());
        as_eigen(shares) = as_eigen(cluster.shares.row(0))(kept) +
                           as_eigen(shared.weights) / static_cast<double>(cluster.rows);
        as_eigen(shares) /= as_eigen(shares).sum();
        cluster.shares = std::move(shares);
    }
    result.members = {std::move(shared)};
    return result;
}

Record Copula::save() const {
    Record record{{{"member_count", std::ssize(members)}, {"cluster_count", std::ssize(clusters)}},
                  {}};
    record.put("scores", PiecewiseLinear::save(scores));
    Matrix<double> columns(std::ssize(numeric), 3);
    for (Index d = 0; d < columns.rows(); ++d)
        as_eigen(columns.row(d)) << grids[d].units, grids[d].decimals, added_variance[d];
    if (!numeric.empty()) record.arrays["numeric_columns"] = Array::of(columns.view());
    collinear.save(record);
    if (!hashes.empty()) record.arrays["hashes"] = Array::of(hashes);
    for (Index m = 0; m < std::ssize(members); ++m) {
        Record part = members[m].save();
        part.arrays["covariances"] = part.arrays["covariances"].converted(Type::float32);
        record.put(fmt::format("members/{}", m), part);
    }
    for (Index c = 0; c < std::ssize(clusters); ++c) {
        const Cluster& cluster = clusters[c];
        Record part{
            {{"number", cluster.number}, {"weight", cluster.weight}, {"rows", cluster.rows}},
            {{"shares", Array::of(cluster.shares.view())}}};
        if (!levels.empty()) part.arrays["level_weights"] = Array::of(cluster.level_weights);
        part.put("quantiles", PiecewiseLinear::save(cluster.quantiles));
        record.put(fmt::format("clusters/{}", c), part);
    }
    return record;
}

Copula Copula::load(const Record& record, const Schema& schema, Index cluster_count) {
    Copula copula(schema);
    const Index width = std::ssize(copula.numeric);
    copula.scores = within("group scores",
                           [&] { return PiecewiseLinear::load(record.group("scores"), width); });
    const auto columns = width > 0 ? record.matrix("numeric_columns", width, 3) : Matrix<double>();
    for (Index d = 0; d < width; ++d) {
        copula.grids.push_back({columns(d, 0), columns(d, 1)});
        copula.added_variance.push_back(columns(d, 2));
        if (std::ranges::min(columns.row(d)) < 0 || columns(d, 1) > DecimalGrid::max_decimals)
            throw Error("array numeric_columns is out of range");
    }
    copula.collinear = CollinearColumns::load(record, width);
    if (record.arrays.contains("hashes"))
        copula.hashes = record.array("hashes", {Record::any}).to_vector<std::uint32_t>();
    if (!std::ranges::is_sorted(copula.hashes)) throw Error("array hashes must ascend");
    if (std::min(record.integer("member_count"), record.integer("cluster_count")) < 1)
        throw Error("it needs a member and a cluster");
    for (Index m = 0; m < record.integer("member_count"); ++m) {
        const auto name = fmt::format("members/{}", m);
        copula.members.push_back(
            within("group " + name, [&] { return load_member(record.group(name), copula); }));
    }
    for (Index c = 0; c < record.integer("cluster_count"); ++c) {
        const auto name = fmt::format("clusters/{}", c);
        copula.clusters.push_back(within("group " + name, [&] {
            return load_cluster(record.group(name), copula, cluster_count);
        }));
    }
    return copula;
}

}  // namespace latent::gmm
