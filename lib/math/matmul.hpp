#pragma once

#include <array>
#include <span>

#include "base/callback.hpp"
#include "base/text.hpp"
#include "math/matrix.hpp"

namespace latent {

/// What the factors of a product are rounded to. Sums are float32 either way.
enum class Precision { float32, bfloat16 };

inline Strings names(Precision /*tag*/) {
    return {"float32", "bfloat16"};
}

/// The vector instructions chosen for this processor, such as "AVX2".
std::string instruction_set();

/// Whether this processor multiplies bfloat16 natively. If not, products use float32.
bool has_bfloat16();

/// bfloat16 if it is native.
Precision fastest_precision();

/// From now on, kernels use no wider instructions than AVX2.
void limit_to_avx2();

/// A factor of a product: a matrix or its transpose.
struct Factor {
    Factor(MatrixView<const float> matrix) : stored(matrix) {}

    Index rows() const { return transposed ? stored.columns : stored.rows; }
    Index columns() const { return transposed ? stored.rows : stored.columns; }

    Factor row_range(Index first, Index count) const {
        Factor part = *this;
        part.stored =
            transposed ? stored.column_range(first, count) : stored.row_range(first, count);
        return part;
    }
    Factor column_range(Index first, Index count) const {
        Factor part = *this;
        part.stored =
            transposed ? stored.row_range(first, count) : stored.column_range(first, count);
        return part;
    }

    MatrixView<const float> stored;
    bool transposed = false;
};

inline Factor transposed(Factor factor) {
    factor.transposed = !factor.transposed;
    return factor;
}

/// Element-wise work done on a product while it is still in the cache, in this order.
struct Epilogue {
    std::span<const float> bias{};   ///< added to every row
    bool relu = false;               ///< negative values become zero
    MatrixView<const float> gate{};  ///< where this is not positive the result is zero
};

/// product = finish(rows · weights).  [M×K], [K×N] → [M×N]
/// A row's bits do not depend on the other rows. They do depend on the number of threads.
void multiply(MatrixView<const float> rows, Factor weights, MatrixView<float> product,
              Precision precision, const Epilogue& finish = {});

/// Takes a product tile by tile, from several threads, in place of a matrix to store it in.
struct TileConsumer {
    /// What `consume` will touch: matrices shaped like the product, with one stride; the last may
    /// be empty. The part under a tile is fetched while the tile before is computed.
    std::array<MatrixView<const float>, 3> touched;
    Callback<void(const MatrixView<const float>& tile, Index row, Index column)> consume;
};

/// Hands leftᵀ · right, a sum of B outer products, to `consumer`.  [B×M], [B×N] → [M×N]
void sum_outer_products(MatrixView<const float> left, MatrixView<const float> right,
                        Precision precision, const TileConsumer& consumer);

}  // namespace latent
