// A row can be recovered from a mixture in three ways:
// - It is one of a few rows in a component, or of a few that have a value in some column there.
// - Its weight makes up much of a component, whose mean is then near it.
// - It alone differs from the others in a column j, as with a rare flag or an outlier. The
//   mean and variance then give that value, and column j of a covariance matrix is a multiple of
//   the whole row minus the mean. The same holds for any linear combination of columns.
// A model also names each value of a discrete column, even one that only a row or two have.
#include "gmm/exposure.hpp"

#include <cmath>
#include <set>

#include "gmm/em/m_step.hpp"
#include "gmm/encoded_rows.hpp"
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

/// Some columns, whose statistics in each component a model holds.
struct Disclosed {
    Mixture mixture;  ///< gives the responsibilities and distances
    Rows encoded;     ///< the rows as `mixture` takes them
    Rows values;      ///< the same rows in those columns; null if there are none
    Matrix<double> means;
    Covariance model;  ///< which second moments are held
};

/// The mixture after a step of EM without the prior, whose shrinkage can be undone.
Mixture unshrunk(const Model& model, const TrainingRows& training) {
    const Problem problem = EncodedRows(model, training).problem(model.mixture.components());
    const EStepResult expected = e_step(problem.data, model.mixture, Type::float64);
    Mixture result = model.mixture;
    const auto step = m_step(expected, result, problem.floor, Type::float64);
    if (step.reseeded == 0) result.covariances = step.mixture.covariances;
    return result;
}

/// The Gaussians, and the moments in the table's units if those are others. Of a discrete column a
/// model holds only counts.
std::vector<Disclosed> disclosed_by(const Model& model, const Table& table,
                                    const RowSupervision& supervision) {
    const Mixture mixture =
        model.automatic ? unshrunk(model, TrainingRows(table, {supervision})) : model.mixture;
    const Rows encoded = model.encoded(table.values);
    const Matrix<double> means = model.in_table_units().means;
    if (!model.moments) return {{mixture, encoded, table.values, means, mixture.model}};
    auto columns = take(model.collinear.free_columns(), model.encoding.continuous_columns());
    for (const DerivedColumn& derived : model.collinear.derived) columns.push_back(derived.column);
    std::vector<Disclosed> parts{{mixture, encoded, {}, mixture.means, Covariance::diag}};
    if (mixture.dimensions() > 0) {
        parts[0].values = with_columns(encoded, first_indices(mixture.dimensions()));
        parts[0].model = mixture.model;
    }
    if (!columns.empty())
        parts.push_back({mixture, encoded, with_columns(table.values, columns),
                         model.moments->marginal(columns).means, Covariance::diag});
    return parts;
}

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
void for_each_membership(const Disclosed& disclosed, const RowSupervision& supervision,
                         Callback<void(const Membership&)> visit) {
    const Mixture& mixture = disclosed.mixture;
    const Scorer scorer(mixture);
    std::vector<Matrix<double>> whitening;
    for (Index k = 0; has_matrices(disclosed.model) && k < mixture.components(); ++k)
        whitening.push_back(mixture.whitening(k));
    std::vector<double> deviations(disclosed.means.columns());
    for_each_own_block(*disclosed.encoded, [&](Index first, const Array& block) {
        const Matrix<double> encoded = block.to_matrix();
        const Matrix<double> values = disclosed.values
                                          ? disclosed.values->block(first, block.rows()).to_matrix()
                                          : Matrix<double>(block.rows(), 0);
        const Scores scores = scorer(block);
        const auto squared_distance = [&](Index i, Index k) -> double {
            if (whitening.empty()) return 0;
            const Eigen::VectorXd offset = as_eigen(encoded.row(i).first(mixture.dimensions())) -
                                           as_eigen(mixture.means.row(k));
            const double distance = as_eigen(whitening[k]).lazyProduct(offset).squaredNorm();
            return std::isnan(distance) ? 0 : distance;
        };
        for (Index i = 0; i < values.rows(); ++i) {
            const Index label = supervision.label(first + i);
            const double weight = supervision.weight(first + i);
            for (Index k = 0; weight > 0 && k < mixture.components(); ++k) {
                const double share = label < 0 ? scores.probabilities(i, k) : label == k ? 1 : 0;
                if (share < min_responsibility) continue;
                std::ranges::transform(values.row(i), disclosed.means.row(k), deviations.begin(),
                                       std::minus());
                visit({first + i, k, share, share * weight, deviations, squared_distance(i, k)});
            }
        }
    });
}

/// Sums over the values that each component has in each column.  [K×D]
struct ColumnSums {
    ColumnSums(const Disclosed& disclosed, const RowSupervision& supervision)
        : rows(disclosed.means.rows(), disclosed.means.columns()),
          mass(rows),
          scatter(rows),
          members(rows.rows(), 1) {
        const Index size = std::ssize(rows.values());
        ExactSums totals(3 * size + members.rows());
        for_each_membership(disclosed, supervision, [&](const Membership& member) {
            totals.add(3 * size + member.component, member.responsibility);
            for (Index j = 0; j < rows.columns(); ++j) {
                const double deviation = member.deviations[j];
                if (std::isnan(deviation)) continue;
                const Index at = member.component * rows.columns() + j;
                totals.add(at, member.responsibility);
                totals.add(size + at, member.mass);
                totals.add(2 * size + at, member.mass * deviation * deviation);
            }
        });
        totals.add_other_ranks();
        for (Index at = 0; auto* const part : {&rows, &mass, &scatter, &members}) {
            for (double& value : part->values()) value = totals[at++];
        }
    }

    Matrix<double> rows;
    Matrix<double> mass;
    Matrix<double> scatter;
    Matrix<double> members;  ///< with or without values  [K×1]
};

/// The rules at the top of this file, for one set of statistics.
class DisclosureRules {
public:
    DisclosureRules(const Disclosed& disclosed, const RowSupervision& supervision)
        : sums_(disclosed, supervision), matrices_(has_matrices(disclosed.model)) {
        if (structure_of(disclosed.model).orientation == Sharing::equal) pool_scatter();
    }

    const Matrix<double>& values() const { return sums_.rows; }
    bool is_small(Index k) const { return too_few(sums_.members(k, 0), min_rows()); }

    bool exposes(const Membership& member) const {
        const Index k = member.component;
        if (is_small(k)) return member.responsibility > member_responsibility;
        if (member.deviations.empty()) return false;
        // Its rows may be many, but mostly without values.
        const bool sparse = too_few(std::ranges::max(sums_.rows.row(k)), min_rows());
        Index dominated = 0;
        for (Index j = 0; j < std::ssize(member.deviations); ++j) {
            const double deviation = member.deviations[j];
            if (std::isnan(deviation)) continue;
            if (sparse || too_few(sums_.rows(k, j))) {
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

private:
    Index min_rows() const { return matrices_ ? min_rows_for_matrix : fewest_rows; }

    /// Where the components share their axes, a row must stand out among all.
    void pool_scatter() {
        pooled_mass_ = as_eigen(sums_.mass).rowwise().maxCoeff().sum();
        as_eigen(sums_.scatter).rowwise() = as_eigen(sums_.scatter).colwise().sum().eval();
    }

    ColumnSums sums_;
    bool matrices_;
    double pooled_mass_ = 0;
};

/// This rank's rows that have a value of a discrete column which too few others have.
std::vector<Index> rows_with_rare_values(const Model& model, const Rows& table,
                                         const RowSupervision& supervision) {
    const auto columns = take(model.collinear.free_columns(), model.encoding.categorical_columns());
    const Categories& categories = model.mixture.categories;
    if (categories.empty()) return {};
    const Rows encoded = model.encoded(table);
    const auto for_each_value = [&](Callback<void(Index row, Index level)> visit) {
        for_each_own_block(*encoded, [&](Index first, const Array& block) {
            const Matrix<double> rows = block.to_matrix();
            for (Index i = 0; i < rows.rows(); ++i) {
                for (Index c = 0; supervision.weight(first + i) > 0 && c < categories.columns();
                     ++c) {
                    const Index level =
                        categories.position(c, rows(i, model.mixture.dimensions() + c));
                    if (level >= 0 && !model.schema.is_categorical(columns[c]))
                        visit(first + i, level);
                }
            }
        });
    };
    ExactSums counts(categories.total_levels());
    for_each_value([&](Index /*row*/, Index level) { counts.add(level, 1.0); });
    counts.add_other_ranks();
    std::vector<Index> rare;
    for_each_value([&](Index row, Index level) {
        if (too_few(counts[level])) rare.push_back(row);
    });
    return rare;
}

}  // namespace

Exposure find_exposure(const Model& model, const Table& table, const RowSupervision& supervision) {
    Exposure exposure{.safe_components = first_indices(model.mixture.components())};
    auto rows = rows_with_rare_values(model, table.values, supervision);
    for (const Disclosed& disclosed : disclosed_by(model, table, supervision)) {
        const DisclosureRules rules(disclosed, supervision);
        for_each_membership(disclosed, supervision, [&](const Membership& member) {
            if (rules.exposes(member)) rows.push_back(member.row);
        });
        std::erase_if(exposure.safe_components, [&](Index k) { return rules.is_small(k); });
        exposure.values = rules.values();
    }
    rows = ranks::all_gather(rows);
    const std::set distinct(rows.begin(), rows.end());
    exposure.rows.assign(distinct.begin(), distinct.end());
    return exposure;
}

}  // namespace latent::gmm
