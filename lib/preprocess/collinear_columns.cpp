// Candidates are found on the sample, and then checked on every row.
#include "preprocess/collinear_columns.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "math/linear_algebra.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

std::vector<DerivedColumn> copy_candidates(const Summary& summary) {
    std::map<std::tuple<double, double, double>, Index> first_alike;
    std::vector<DerivedColumn> candidates;
    for (Index j = 0; j < std::ssize(summary.columns); ++j) {
        const ColumnSummary& column = summary.columns[j];
        if (column.constant()) continue;
        double fingerprint = 0;
        for (Index i = 0; i < summary.sample.rows(); ++i) {
            const double value = summary.sample(i, j);
            fingerprint = 0.99 * fingerprint + (std::isnan(value) ? 0 : value);
        }
        const auto [first, fresh] =
            first_alike.emplace(std::tuple(column.mean, column.deviation, fingerprint), j);
        if (!fresh) candidates.push_back({j, 0, {{first->second, 1}}});
    }
    return candidates;
}

/// A Cholesky factorisation that passes over each column which the earlier ones explain.
std::vector<DerivedColumn> combination_candidates(const Matrix<double>& sample) {
    const Index width = sample.columns();
    Matrix<double> centred = sample;  // about its first row, which obeys every relation
    for (Index i = 0; i < centred.rows(); ++i) {
        for (Index j = 0; j < width; ++j) centred(i, j) -= sample(0, j);
    }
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
        if (unexplained > 1e-10 * scatter(j, j)) {
            row[rank] = std::sqrt(unexplained);
            kept.push_back(j);
            continue;
        }
        DerivedColumn candidate{j, sample(0, j)};
        for (Index a = rank - 1; a >= 0; --a) {  // back substitution gives the coefficients
            row[a] /= factor(a, a);
            for (Index b = 0; b < a; ++b) row[b] -= row[a] * factor(a, b);
            if (row[a] * row[a] * scatter(kept[a], kept[a]) < 1e-14 * scatter(j, j)) continue;
            candidate.terms.push_back({kept[a], row[a]});
            candidate.constant -= row[a] * sample(0, kept[a]);
        }
        candidates.push_back(candidate);
    }
    return candidates;
}

/// Whether every row obeys `relation`, to the rounding of numbers stored with that `precision` or
/// printed with some digits. A gap contradicts nothing.
bool holds(const DerivedColumn& relation, MatrixView<const double> rows, const Summary& summary,
           double precision) {
    const ColumnSummary& column = summary.columns[relation.column];
    double magnitude = std::abs(relation.constant);
    for (const auto& [source, coefficient] : relation.terms) {
        const ColumnSummary& from = summary.columns[source];
        magnitude += std::abs(coefficient) * std::max(std::abs(from.low), std::abs(from.high));
    }
    const double allowed = precision * magnitude + 1e-10 * (column.high - column.low) +
                           (column.step > 0 || column.tied ? 0 : column.typical_spacing / 100);
    for (Index i = 0; i < rows.rows; ++i) {
        double residual = relation.constant - rows(i, relation.column);
        for (const auto& [source, coefficient] : relation.terms) {
            residual += coefficient * rows(i, source);
        }
        if (std::abs(residual) > allowed + precision * std::abs(rows(i, relation.column)))
            return false;
    }
    return true;
}

/// Fills a gap among the sources of `relation`, if it is the only one.
void deduce(const DerivedColumn& relation, std::span<double> row) {
    const DerivedColumn::Term* lacking = nullptr;
    double rest = row[relation.column] - relation.constant;
    for (const auto& term : relation.terms) {
        if (!lacking && std::isnan(row[term.source])) {
            lacking = &term;
        } else {
            rest -= term.coefficient * row[term.source];
        }
    }
    if (lacking) row[lacking->source] = rest / lacking->coefficient;
}

}  // namespace

std::vector<Index> CollinearColumns::free_columns() const {
    std::vector<Index> result;
    auto next = derived.begin();
    for (Index j = 0; j < width; ++j) {
        if (next != derived.end() && next->column == j) {
            ++next;
        } else {
            result.push_back(j);
        }
    }
    return result;
}

Array CollinearColumns::free_part(const Array& block) const {
    if (derived.empty()) return block;
    Array rows = block;
    if (block.type() >= Type::float32 &&
        std::ranges::any_of(derived, [](const auto& column) { return !column.terms.empty(); })) {
        auto values = block.to_matrix();
        for (Index i = 0; i < values.rows(); ++i) {
            for (const DerivedColumn& relation : derived) deduce(relation, values.row(i));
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
                   !std::ranges::binary_search(result.derived, source, {},
                                               &DerivedColumn::column)) {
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
    auto whole = first_indices(combinations ? summary.sample.rows() : 0);
    std::erase_if(whole, [&](Index i) {
        return std::ranges::any_of(summary.sample.row(i), [](double x) { return std::isnan(x); });
    });
    auto derived = std::ssize(whole) > source.columns() + 1
                       ? combination_candidates(take(summary.sample, whole))
                       : copy_candidates(summary);
    const double precision = source.type() == Type::float32 ? 5e-7 : 1e-14;
    std::vector<Index> refuted;
    const auto check = [&](Index /*first*/, const Array& block) {
        if (refuted.size() == derived.size()) return;
        const Matrix<double> rows = block.to_matrix();
        for (const DerivedColumn& candidate : derived) {
            if (std::ranges::count(refuted, candidate.column) == 0 &&
                !holds(candidate, rows, summary, precision))
                refuted.push_back(candidate.column);
        }
    };
    if (!derived.empty()) for_each_own_block(source, check);
    refuted = ranks::all_gather(refuted);
    std::erase_if(derived, [&](const DerivedColumn& candidate) {
        return std::ranges::count(refuted, candidate.column) > 0;
    });

    for (Index j = 0; j < source.columns(); ++j) {
        if (summary.columns[j].constant()) derived.push_back({j, summary.columns[j].minimum});
    }
    std::ranges::sort(derived, {}, &DerivedColumn::column);
    return {source.columns(), derived};
}

}  // namespace latent
