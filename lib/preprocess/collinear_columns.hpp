#pragma once

#include <vector>

#include "preprocess/summary.hpp"

namespace latent {

/// A column that others determine: x[column] = constant + Σ coefficient · x[source].
struct DerivedColumn {
    struct Term {
        void serialize(auto& archive) { archive(source, coefficient); }

        Index source;
        double coefficient;
    };

    void serialize(auto& archive) { archive(column, constant, terms); }

    Index column;
    double constant;
    std::vector<Term> terms{};  ///< sources are never derived themselves
};

/// The constant, duplicate and collinear columns, which would make a covariance singular.
struct CollinearColumns {
    Index width = 0;
    std::vector<DerivedColumn> derived{};

    std::vector<Index> free_columns() const;
    /// Those columns of a block. A missing value is filled in where a derived column determines it.
    Array free_part(const Array& block) const;

    /// A whole row from its free columns. Without `constants` it is linear, as covariances need.
    void complete(std::span<const double> free, std::span<double> row, bool constants = true) const;

    void serialize(auto& archive) { archive(width, derived); }
    void save(Record& record) const;
    static CollinearColumns load(const Record& record, Index width);
};

/// Finds constant columns and exact copies; with `combinations`, also columns that are linear in
/// earlier ones, such as totals, the last of a set of shares, or the same thing in another unit.
CollinearColumns find_collinear_columns(const RowSource& source, const Summary& summary,
                                        bool combinations);

}  // namespace latent
