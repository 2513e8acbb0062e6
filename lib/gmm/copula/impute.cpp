#include "gmm/copula/impute.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "gmm/score/scorer.hpp"
#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::gmm {
namespace {

constexpr double negligible_responsibility = 1e-3;  // a component with less is passed over

/// Gauss-Hermite quadrature for N(0, 1): three nodes and their weights.
constexpr std::array<std::pair<double, double>, 3> hermite_nodes{
    {{-std::numbers::sqrt3, 1.0 / 6}, {0, 2.0 / 3}, {std::numbers::sqrt3, 1.0 / 6}}};

/// For each row, sums over the components of all members, weighted by their responsibilities.
struct Expectations {
    std::vector<double> mass;
    Matrix<double> values;   // [N×D]
    Matrix<double> squares;  // [N×D]
    Categories levels;       // with a "component" for each row
};

/// The distribution of a row's missing scores in one component. With P = Σ⁻¹, M the missing
/// columns and d = z − μ set to 0 at M, its covariance is P_MM⁻¹ and its mean μ_M − P_MM⁻¹·(P·d)_M.
class Conditional {
public:
    void compute(const Mixture& member, Index k, const Matrix<double>& precision,
                 std::span<const double> row, std::span<const Index> missing) {
        const Index size = std::ssize(missing);
        means.resize(size);
        variances.resize(size);
        for (Index a = 0; a < size; ++a) {
            means[a] = member.means(k, missing[a]);
            variances[a] = member.variance(k, missing[a]);
        }
        if (!member.has_matrices() || size == 0) return;
        differences_.resize(member.dimensions());
        as_eigen(differences_) =
            as_eigen(row.first(differences_.size())) - as_eigen(member.means.row(k));
        for (const Index d : missing) differences_[d] = 0;
        // Gauss-Jordan elimination turns [P_MM | (P·d)_M] into [P_MM⁻¹ | P_MM⁻¹·(P·d)_M].
        system_.reshape(size, size + 1);
        auto system = as_eigen(system_);
        for (Index a = 0; a < size; ++a) {
            for (Index b = 0; b < size; ++b) system(a, b) = precision(missing[a], missing[b]);
            system(a, size) = dot(precision.row(missing[a]), differences_);
        }
        for (Index p = 0; p < size; ++p) {
            system.row(p) /= std::exchange(system(p, p), 1);
            for (Index a = 0; a < size; ++a) {
                if (a != p)
                    add_scaled(system_.row(a), -std::exchange(system(a, p), 0), system_.row(p));
            }
        }
        for (Index a = 0; a < size; ++a) {
            means[a] -= system(a, size);
            variances[a] = system(a, a);
        }
    }

    std::vector<double> means;
    std::vector<double> variances;

private:
    std::vector<double> differences_;
    Matrix<double> system_;
};

void add_member(const Copula& copula, const Mixture& member, const Array& encoded,
                Expectations& sums) {
    const Matrix<double> responsibilities = Scorer(member)(encoded).probabilities;
    const Matrix<double> rows = encoded.to_matrix();
    std::vector<Matrix<double>> precisions(member.components());
    if (member.has_matrices())
        for_each_component(member,
                           [&](Index k) { precisions[k] = cross_product(member.whitening(k)); });
    parallel_ranges(rows.rows(), 16, [&](Index first, Index count) {
        Conditional conditional;
        std::vector<Index> missing;
        for (Index i = first; i < first + count; ++i) {
            missing.clear();
            for (Index d = 0; d < member.dimensions(); ++d) {
                if (std::isnan(rows(i, d))) missing.push_back(d);
            }
            for (Index k = 0; k < member.components(); ++k) {
                const double share = responsibilities(i, k);
                if (share < negligible_responsibility) continue;
                sums.mass[i] += share;
                if (!member.categories.empty())
                    add_scaled(sums.levels.probabilities.row(i), share,
                               member.categories.probabilities.row(k));
                conditional.compute(member, k, precisions[k], rows.row(i), missing);
                for (Index a = 0; a < std::ssize(missing); ++a) {
                    const Index d = missing[a];
                    // The added variance is not the data's, and would bias a skewed column.
                    const double deviation = std::sqrt(
                        std::max(conditional.variances[a] - copula.added_variance[d], 0.0));
                    for (const auto& [node, weight] : hermite_nodes) {
                        const double value =
                            copula.scores[d].inverse(conditional.means[a] + node * deviation);
                        sums.values(i, d) += share * weight * value;
                        sums.squares(i, d) += share * weight * value * value;
                    }
                }
            }
        }
    });
}

/// Moves `values` as little as possible, in units of their `variances`, until the relations
/// A·x + c = 0 hold:  x −= V·Aᵀ·(A·V·Aᵀ)⁻¹·(A·x + c).  Observed values have variance 0.
void impose_relations(const CollinearColumns& collinear, std::span<const double> variances,
                      std::span<double> values) {
    constexpr double ridge = 1e-8;  // since two relations may determine the same value
    const Index count = std::ssize(collinear.derived);
    Matrix<double> coefficients(count, collinear.width);
    std::vector<double> constants;
    for (const auto& [column, constant, terms] : collinear.derived) {
        const auto row = coefficients.row(std::ssize(constants));
        row[column] = -1;
        for (const auto& term : terms) row[term.source] = term.coefficient;
        constants.push_back(constant);
    }
    Matrix<double> weighted = coefficients;
    as_eigen(weighted) *= as_eigen(variances).asDiagonal();
    Matrix<double> whitening = product(weighted, coefficients, Transpose::right);
    for (Index r = 0; r < count; ++r)
        whitening(r, r) = whitening(r, r) > 0 ? whitening(r, r) * (1 + ridge) : 1;
    if (!cholesky(whitening)) return;
    invert_lower(whitening);
    const Matrix<double> gain = product(cross_product(whitening), weighted);
    for (int pass = 0; pass < 2; ++pass) {  // the second undoes the ridge
        std::vector<double> residuals = constants;
        for (Index r = 0; r < count; ++r) residuals[r] += dot(coefficients.row(r), values);
        for (Index r = 0; r < count; ++r) add_scaled(values, -residuals[r], gain.row(r));
    }
}

/// Turns the expectations into the missing values of rows.
class RowFiller {
public:
    explicit RowFiller(const Copula& copula) : copula_(copula), related_(copula.numeric.size()) {
        for (Index d = 0; d < std::ssize(related_); ++d) ranges_.push_back(copula.range(d));
        for (const DerivedColumn& derived : copula.collinear.derived) {
            related_[derived.column] = true;
            for (const auto& term : derived.terms) related_[term.source] = true;
        }
    }

    void fill_row(const Expectations& sums, Index i, std::span<double> row) const {
        fill_numbers(sums, i, row);
        for (Index c = 0; c < sums.levels.columns(); ++c) {
            const auto levels = sums.levels.of(i, c);
            double& code = row[copula_.categorical[c]];
            if (std::isnan(code))
                code = static_cast<double>(std::ranges::max_element(levels) - levels.begin());
        }
    }

private:
    void fill_numbers(const Expectations& sums, Index i, std::span<double> row) const {
        constexpr double min_variance = 1e-6;  // of the squared range, so that any value can move
        const Index width = std::ssize(related_);
        std::vector<double> values(width);
        std::vector<double> variances(width);
        for (Index d = 0; d < width; ++d) {
            values[d] = row[copula_.numeric[d]];
            if (!std::isnan(values[d])) continue;
            const auto [low, high] = ranges_[d];
            const double mean = sums.values(i, d) / sums.mass[i];
            values[d] = std::clamp(mean, low, high);
            if (related_[d])
                variances[d] = std::max(sums.squares(i, d) / sums.mass[i] - mean * mean,
                                        min_variance * (high - low) * (high - low));
        }
        if (std::ranges::any_of(variances, [](double variance) { return variance > 0; }))
            impose_relations(copula_.collinear, variances, values);
        for (Index d = 0; d < width; ++d) {
            const DecimalGrid& grid = copula_.grids[d];
            double& cell = row[copula_.numeric[d]];
            if (!std::isnan(cell)) continue;
            const bool fine = grid.is_fine(ranges_[d].second - ranges_[d].first);
            cell = fine && !related_[d] ? grid.rounded(values[d]) : grid.snapped(values[d]);
        }
    }

    const Copula& copula_;
    std::vector<bool> related_;  // whether a numeric column is part of a relation
    std::vector<std::pair<double, double>> ranges_;
};

}  // namespace

Array imputed(const Copula& copula, const Array& rows) {
    if (rows.type() < Type::float32) return rows;
    const auto incomplete = incomplete_rows(rows);
    if (incomplete.empty()) return rows;
    Matrix<double> values = rows.to_matrix();
    const Array encoded = copula.encoded(take(values, incomplete));
    const Index count = encoded.rows();
    const Matrix<double> zeros(count, std::ssize(copula.numeric));
    Expectations sums{std::vector<double>(count), zeros, zeros, {copula.levels, count}};
    for (const Mixture& member : copula.members) add_member(copula, member, encoded, sums);
    const RowFiller filler(copula);
    parallel_for(count, [&](Index i) { filler.fill_row(sums, i, values.row(incomplete[i])); });
    return Array::of(values.view()).converted(rows.type());
}

}  // namespace latent::gmm
