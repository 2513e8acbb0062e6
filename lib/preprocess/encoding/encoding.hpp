#pragma once

#include <optional>

#include "preprocess/projection.hpp"
#include "preprocess/transform.hpp"

namespace latent {

/// The likelihood of one column. Its `atoms` are values that have a probability of their own: all
/// values of a category, flag or rating, or the zero of a zero-inflated column (a hurdle model).
struct ColumnEncoding {
    /// Of its categorical part: a level for each atom, and a last one for all other values.
    Index levels() const { return atoms.empty() ? 0 : std::ssize(atoms) + (continuous ? 1 : 0); }
    /// Without a continuous part, any other value counts as the nearest atom.
    Index level_of(double value) const;

    bool operator==(const ColumnEncoding&) const = default;

    std::vector<double> atoms{};  ///< ascending
    bool continuous = true;       ///< there are other values, and their transform is Gaussian
    Transform transform{};
};

/// Where the categorical part `source` has that level, `part` is determined and counts as missing.
struct Implication {
    static constexpr Index any_level = -1;

    Index part;
    Index source;
    Index level;
};

/// The map from a table's rows to a likelihood's: first the continuous parts of the columns, or
/// their principal components; then the levels of the categorical parts.
struct Encoding {
    /// Whether it leaves the rows as they are.
    bool is_identity() const;
    /// The positions of the columns that have a continuous part, or a categorical one.
    std::vector<Index> continuous_columns() const;
    std::vector<Index> categorical_columns() const;
    /// The shape of the encoded rows.
    Index dimensions() const;
    std::vector<Index> levels() const;
    /// That of the encoded rows, for a table of type `source`.
    Type encoded_type(Type source) const;

    /// The continuous parts alone, transformed but not projected. An atom is a missing value there.
    Matrix<double> continuous_parts(const Matrix<double>& rows) const;
    /// Adds to `log_jacobians`, unless it is empty, what each encoded row's log-likelihood lacks of
    /// that in the table's own units.
    Array encode(const Array& rows, std::span<double> log_jacobians = {}) const;
    /// The inverse, for rows without missing values.
    Matrix<double> decode(const Matrix<double>& encoded) const;

    /// The identity saves nothing.
    void save(Record& record) const;
    static Encoding load(const Record& record, Index width);

    std::vector<ColumnEncoding> columns;
    std::optional<Projection> projection{};
    std::vector<Implication> implications{};
};

}  // namespace latent
