#pragma once

#include <utility>
#include <vector>

#include "math/array.hpp"

namespace latent {

/// Some rows of numbers without their zeros, in CSR form. A missing value is not zero. The columns
/// of a row ascend.
struct SparseBlock {
    static SparseBlock of(const Array& dense);

    Index rows() const { return std::ssize(starts) - 1; }
    /// The places of a row's values.
    IndexRange row(Index i) const { return {starts[i], starts[i + 1] - starts[i]}; }
    Index bytes() const;

    /// Copies row `i`, with its zeros, to row `to` of `dense`, which has the type of the values.
    void expand_row(Index i, const Array& dense, Index to) const;

    std::vector<Index> starts{0};       ///< of each row among the values, and then their number
    std::vector<std::int32_t> columns;  ///< of each value
    Array values;
};

/// Makes a SparseBlock row by row. A row's values may come in any order. Zeros are left out, and
/// the values of a column that occurs twice add up, as in SciPy.
class SparseBuilder {
public:
    explicit SparseBuilder(Type type) : type_(type) {}

    /// The value is the element `place` of the array that end_row() is given.
    void add(Index column, Index place) { row_.emplace_back(column, place); }
    void end_row(const Array& values);

    /// Adds a whole row of another block.
    void copy_row(const SparseBlock& from, Index i);

    SparseBlock finish();

private:
    Type type_;
    std::vector<std::pair<Index, Index>> row_;  ///< columns and places
    SparseBlock block_;
    std::vector<std::byte> values_;
};

}  // namespace latent
