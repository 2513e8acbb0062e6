#pragma once

#include <array>
#include <span>

#include "base/callback.hpp"
#include "math/instruction_set.hpp"
#include "math/matrix.hpp"
#include "math/product/epilogue.hpp"

namespace latent {

/// A factor of a product: a matrix or its transpose.
struct Factor {
    Factor(MatrixView<const float> matrix, bool transpose = false)
        : stored(matrix), transposed(transpose) {}

    Index rows() const { return transposed ? stored.columns : stored.rows; }
    Index columns() const { return transposed ? stored.rows : stored.columns; }

    Factor row_range(Index first, Index count) const {
        return {transposed ? stored.column_range(first, count) : stored.row_range(first, count),
                transposed};
    }
    Factor column_range(Index first, Index count) const {
        return {transposed ? stored.row_range(first, count) : stored.column_range(first, count),
                transposed};
    }

    MatrixView<const float> stored;
    bool transposed;
};

inline Factor transposed(Factor factor) {
    return {factor.stored, !factor.transposed};
}

/// product = epilogue(rows · weights).  [M×K], [K×N] → [M×N]
/// A row's bits do not depend on the other rows. They do depend on the number of threads.
void multiply(MatrixView<const float> rows, Factor weights, MatrixView<float> product,
              Precision precision, const Epilogue& epilogue = {});

/// Receives a product tile by tile, from several threads, so that it need not be stored.
struct TileConsumer {
    /// What `consume` accesses: matrices shaped like the product, with one stride; the last may be
    /// empty. Their part under a tile is prefetched while the tile before is computed.
    std::array<MatrixView<const float>, 3> touched;
    Callback<void(const MatrixView<const float>& tile, Index row, Index column)> consume;
};

/// Passes leftᵀ · right, a sum of B outer products, to `consumer`.  [B×M], [B×N] → [M×N]
void sum_outer_products(MatrixView<const float> left, MatrixView<const float> right,
                        Precision precision, const TileConsumer& consumer);
/// The same, into `product`.
void store_outer_products(MatrixView<const float> left, MatrixView<const float> right,
                          Precision precision, MatrixView<float> product);

}  // namespace latent
