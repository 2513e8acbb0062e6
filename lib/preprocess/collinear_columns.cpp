// Candidates are found on the sample, and then checked on every row.
#include "preprocess/collinear_columns.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

std::vector<DerivedColumn> copy_candidates(const Summary& summary) {
    std::vector<double> digests(summary.columns.size());  // they depend on the order of the values
    for (Index i = 0; i < summary.sample.rows(); ++i) {
        for (Index j = 0; j < std::ssize(digests); ++j) {
            const double value = summary.sample(i, j);
            digests[j] = 0.99 * digests[j] + (std::isnan(value) ? 0 : value);
        }
    }
    std::map<std::tuple<double, double, double>, Index> first_with_key;
    std::vector<DerivedColumn> candidates;
    for (Index j = 0; j < std::ssize(summary.columns); ++j) {
        const ColumnSummary& column = summary.columns[j];
        if (column.constant()) continue;
        const auto [first, is_new] =
            first_with_key.emplace(std::tuple(column.mean, column.deviation, digests[j]), j);
        if (!is_new) candidates.push_back({j, 0, {{first->second, 1}}});
    }
    return candidates;
}

/// A rank-revealing Cholesky factorisation of the scatter: it skips what earlier columns explain.
std::vector<DerivedColumn> combination_candidates(const Matrix<double>& sample) {
    // Fractions of a column's scatter that are rounding error, in a residual and in one term.
    constexpr double rank_tolerance = 1e-10;
    constexpr double term_tolerance = 1e-14;
    const Index width = sample.columns();
    Matrix<double> centred = sample;  // about its first row, which obeys every relation
    as_eigen(centred).rowwise() -= as_eigen(sample.row(0));
    const Matrix<double> scatter = cross_product(centred);

    std::vector<DerivedColumn> candidates;
    std::vector<Index> kept;
    Matrix<double> factor(width, width);
    for (Index j = 0; j < width; ++j) {
        if (scatter(j, j) == 0) continue;
        const Index rank = std::ssize(kept);
        const auto row = factor.row(rank);
        double unexplained = scatter(j, j);
        for (Index a = 0; a < rank; ++a) {
            const double known = std::inner_product(row.data(), &row[a], &factor(a, 0), 0.0);
            row[a] = (scatter(j, kept[a]) - known) / factor(a, a);
            unexplained -= row[a] * row[a];
        }
        if (unexplained > rank_tolerance * scatter(j, j)) {
            row[rank] = std::sqrt(unexplained);
            kept.push_back(j);
            continue;
        }
        DerivedColumn candidate{j, sample(0, j)};
        for (Index a = rank - 1; a >= 0; --a) {  // back substitution gives the coefficients
            row[a] /= factor(a, a);
            for (Index b = 0; b < a; ++b) row[b] -= row[a] * factor(a, b);
            if (row[a] * row[a] * scatter(kept[a], kept[a]) < term_tolerance * scatter(j, j))
                continue;
            candidate.terms.push_back({kept[a], row[a]});
            candidate.constant -= row[a] * sample(0, kept[a]);
        }
        candidates.push_back(candidate);
    }
    return candidates;
}

/// Whether every row satisfies `relation`, to the rounding of numbers stored with that `precision`
/// or printed with few digits. A row with a missing value in it passes.
bool is_satisfied(const DerivedColumn& relation, MatrixView<const double> rows,
                  const Summary& summary, double precision) {
    const ColumnSummary& column = summary.columns[relation.column];
    double magnitude = std::abs(relation.constant);
    for (const auto& [source, coefficient] : relation.terms) {
        const ColumnSummary& from = summary.columns[source];
        magnitude += std::abs(coefficient) * std::max(std::abs(from.low), std::abs(from.high));
    }
    constexpr double range_tolerance = 1e-10;  // for the error of the coefficients
    constexpr double steps_per_spacing = 100;  // printing is taken to be at least so fine
    const bool continuous = column.step == 0 && !column.tied;
    const double allowed = precision * magnitude + range_tolerance * (column.high - column.low) +
                           (continuous ? column.typical_spacing / steps_per_spacing : 0);
    for (Index i = 0; i < rows.rows; ++i) {
        double residual = relation.constant - rows(i, relation.column);
        for (const auto& [source, coefficient] : relation.terms)
            residual += coefficient * rows(i, source);
        if (std::abs(residual) > allowed + precision * std::abs(rows(i, relation.column)))
            return false;
    }
    return true;
}

/// Fills in a missing value among the sources of `relation`, if it is the only one.
void solve_for_missing(const DerivedColumn& relation, std::span<double> row) {
    const DerivedColumn::Term* missing = nullptr;
    double rest = row[relation.column] - relation.constant;
    for (const auto& term : relation.terms) {
        if (!missing && std::isnan(row[term.source])) {
            missing = &term;
        } else {
            rest -= term.coefficient * row[term.source];
        }
    }
    if (missing) row[missing->source] = rest / missing->coefficient;
}

bool is_derived(const std::vector<DerivedColumn>& derived, Index column) {
    return std::ranges::binary_search(derived, column, {}, &DerivedColumn::column);
}

}  // namespace

std::vector<Index> CollinearColumns::free_columns() const {
    return indices_where(width, [&](Index j) { return !is_derived(derived, j); });
}

Array CollinearColumns::free_part(const Array& block) const {
    if (derived.empty()) return block;
    Array rows = block;
    if (block.type() >= Type::float32 &&
        std::ranges::any_of(derived, [](const auto& column) { return !column.terms.empty(); })) {
        auto values = block.to_matrix();
        for (Index i = 0; i < values.rows(); ++i) {
            for (const DerivedColumn& relation : derived)
                solve_for_missing(relation, values.row(i));
        }
        rows = Array::of(values.view()).converted(block.type());
    }
    return with_columns(rows_of(rows), free_columns())->block(0, rows.rows());
}

void CollinearColumns::complete(std::span<const double> free, std::span<double> row,
                                bool constants) const {
    auto next = derived.begin();
    for (Index j = 0, used = 0; j < width; ++j) {
        if (next == derived.end() || next->column != j) {
            row[j] = free[used++];
            continue;
        }
        row[j] = constants ? next->constant : 0;
        for (const auto& [source, coefficient] : next->terms) row[j] += coefficient * row[source];
        ++next;
    }
}

void CollinearColumns::save(Record& record) const {
    if (derived.empty()) return;
    std::vector<double> entries;
    for (const auto& [column, constant, terms] : derived) {
        entries.insert(entries.end(), {static_cast<double>(column), -1, constant});
        for (const auto& [source, coefficient] : terms) {
            entries.insert(entries.end(),
                           {static_cast<double>(column), static_cast<double>(source), coefficient});
        }
    }
    record.arrays["derived_columns"] = Array::of(entries).reshaped({std::ssize(entries) / 3, 3});
}

CollinearColumns CollinearColumns::load(const Record& record, Index width) {
    CollinearColumns result{width};
    if (!record.arrays.contains("derived_columns")) return result;
    const auto entries = record.numbers("derived_columns", {Record::any, 3});
    for (std::size_t i = 0; i < entries.size(); i += 3) {
        const auto bounded = [&](double index) {
            return static_cast<Index>(std::clamp(index, -2.0, static_cast<double>(width)));
        };
        const Index column = bounded(entries[i]);
        const Index source = bounded(entries[i + 1]);
        const Index last = result.derived.empty() ? -1 : result.derived.back().column;
        if (source == -1 && column > last && column < width) {
            result.derived.push_back({column, entries[i + 2]});
        } else if (source >= 0 && source < column && column == last &&
                   !is_derived(result.derived, source)) {
            result.derived.back().terms.push_back({source, entries[i + 2]});
        } else {
            throw Error("array derived_columns is out of order");
        }
    }
    return result;
}

CollinearColumns find_collinear_columns(const RowSource& source, const Summary& summary,
                                        bool combinations) {
    // With few rows every column is a combination of others, which says nothing about the data.
    const auto complete_rows =
        indices_where(combinations ? summary.sample.rows() : 0, [&](Index i) {
            return std::ranges::none_of(summary.sample.row(i),
                                        [](double x) { return std::isnan(x); });
        });
    auto derived = std::ssize(complete_rows) > source.columns() + 1
                       ? combination_candidates(take(summary.sample, complete_rows))
                       : copy_candidates(summary);
    const double precision = source.type() == Type::float32 ? 5e-7 : 1e-14;  // a few roundings
    std::vector<Index> violated;
    const auto check = [&](Index /*first*/, const Array& block) {
        if (violated.size() == derived.size()) return;
        const Matrix<double> rows = block.to_matrix();
        for (const DerivedColumn& candidate : derived) {
            if (std::ranges::count(violated, candidate.column) == 0 &&
                !is_satisfied(candidate, rows, summary, precision))
                violated.push_back(candidate.column);
        }
    };
    if (!derived.empty()) for_each_own_block(source, check);
    violated = ranks::all_gather(violated);
    std::erase_if(derived, [&](const DerivedColumn& candidate) {
        return std::ranges::count(violated, candidate.column) > 0;
    });

    for (Index j = 0; j < source.columns(); ++j) {
        if (summary.columns[j].constant()) derived.push_back({j, summary.columns[j].minimum});
    }
    std::ranges::sort(derived, {}, &DerivedColumn::column);
    return {source.columns(), derived};
}

}  // namespace latent
