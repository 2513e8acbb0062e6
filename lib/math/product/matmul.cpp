// The matrix products of the networks.
//
// A training batch is short, so each weight is used only a hundred times or so between two trips
// to memory, and a BLAS spends much of its time waiting. Here the next panel of weights is fetched
// while the current one is multiplied, and each thread keeps to its own rectangle of a weight
// matrix in all three products of a step, so that weights never move between caches.
#include "math/product/matmul.hpp"

#include <cassert>

#include "parallel/parallel_for.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/product/matmul.cpp"
#include <hwy/foreach_target.h>

#include "math/product/epilogue-inl.hpp"
#include "math/product/matmul_tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::HWY_NAMESPACE {
namespace {

using namespace tile::HWY_NAMESPACE;

constexpr Index block_words = 256;
constexpr Index block_rows = 64 * tile_rows;

/// One of the equal parts of a dimension.
struct Part {
    Index number;
    Index first;
    Index size;
};

/// Partitions a weight matrix into one rectangle per thread, with a small perimeter. A vertical cut
/// costs most, since the hardware prefetches along a row and so takes a neighbour's cache lines.
class Grid {
public:
    Grid(Index rows, Index columns) : rows_(rows), columns_(columns) {
        constexpr Index min_weights_per_thread = 1024;
        constexpr Index vertical_cut_cost = 5;
        const Index threads =
            std::clamp<Index>(rows * columns / min_weights_per_thread, 1, thread_count());
        const auto perimeter = [&](Index down) {
            return vertical_cut_cost * rows / down + columns / (threads / down);
        };
        Index down = 1;
        for (Index parts = 2; parts <= threads; ++parts) {
            if (threads % parts == 0 && perimeter(parts) < perimeter(down)) down = parts;
        }
        height_ = round_up(divide_up(rows, down), width);
        breadth_ = round_up(divide_up(columns, threads / down), width);
    }

    Index down() const { return divide_up(rows_, height_); }
    Index across() const { return divide_up(columns_, breadth_); }

    void for_each_part(Callback<void(Part rows, Part columns)> work) const {
        parallel_for(down() * across(), [&](Index task) {
            const Index i = task % down();
            const Index j = task / down();
            work({i, i * height_, std::min(height_, rows_ - i * height_)},
                 {j, j * breadth_, std::min(breadth_, columns_ - j * breadth_)});
        });
    }

private:
    Index rows_;
    Index columns_;
    Index height_;
    Index breadth_;
};

/// This thread's buffer for a packed left factor. An odd stride avoids cache set conflicts.
MatrixView<float> left_buffer(Index rows, Index columns) {
    thread_local Matrix<float> buffer;
    buffer.reshape(rows, round_up(columns, 2 * width) + width);
    return buffer.view().column_range(0, columns);
}

/// Packs the panel `right` into this thread's buffer.
template <class Format>
View pack_panel(Factor right) {
    thread_local Matrix<float> buffer;
    const Index words = divide_up(right.rows(), Format::steps);
    buffer.reshape(round_up(words, width), panel_columns);
    const auto panel = buffer.view().row_range(0, words).column_range(0, right.columns());
    (right.transposed ? pack_transposed<Format> : pack_columns<Format>)(right.stored, panel);
    return panel;
}

Factor panel_at(Factor right, Index column) {
    return right.column_range(column, std::min(panel_columns, right.columns() - column));
}

/// One block of rows and of the inner dimension. `next_block` is the panel to prefetch last.
template <class Format>
void multiply_block(View left, Factor right, MatrixView<float> product, bool add,
                    const Epilogue& epilogue, View next_block) {
    HWY_ALIGN Tile tile;
    const auto packed = left_buffer(left.rows, divide_up(left.columns, Format::steps));
    pack_rows<Format>(left, packed);
    for (Index column = 0; column < product.columns; column += panel_columns) {
        const View panel = pack_panel<Format>(panel_at(right, column));
        const Index next_column = column + panel_columns;
        const View next =
            next_column < product.columns ? panel_at(right, next_column).stored : next_block;
        const Index share = divide_up(next.rows, divide_up(product.rows, tile_rows));
        for (Index row = 0, fetched = 0; row < product.rows; row += tile_rows, fetched += share) {
            const Index rows = std::min(tile_rows, product.rows - row);
            const auto prefetch =
                fetched < next.rows
                    ? Prefetcher(next.row_range(fetched, std::min(share, next.rows - fetched)))
                    : Prefetcher();
            store_with_epilogue(multiply_tile<Format>({&packed(row, 0), rows, packed.stride, 1},
                                                      panel, prefetch, tile),
                                product.row_range(row, rows).column_range(column, panel.columns),
                                add, offset_by(epilogue, row, column));
        }
    }
}

template <class Format>
void multiply_serial(View left, Factor right, MatrixView<float> product, const Epilogue& epilogue) {
    const Index inner = left.columns;
    const Index blocks = divide_up(inner, block_words * Format::steps);
    const Index depth = round_up(divide_up(inner, blocks), width * Format::steps);
    for (Index row = 0; row < left.rows; row += block_rows) {
        const Index rows = std::min(block_rows, left.rows - row);
        for (Index from = 0; from < inner; from += depth) {
            const Index count = std::min(depth, inner - from);
            const Index more = std::min(depth, inner - from - count);
            multiply_block<Format>(
                left.row_range(row, rows).column_range(from, count), right.row_range(from, count),
                product.row_range(row, rows), from > 0,
                more > 0 ? Epilogue{} : offset_by(epilogue, row, 0),
                more > 0 ? panel_at(right.row_range(from + count, more), 0).stored : View{});
        }
    }
}

void multiply_parallel(View left, Factor weights, MatrixView<float> product, Precision precision,
                       const Epilogue& epilogue) {
    const auto run = precision == Precision::bfloat16 && has_bfloat16() ? multiply_serial<Bfloat16>
                                                                        : multiply_serial<Float32>;
    const Grid grid(weights.stored.rows, weights.stored.columns);
    // Where the grid cuts the inner dimension, each cut gives a partial sum.
    const Index partial_count = (weights.transposed ? grid.across() : grid.down()) - 1;
    thread_local Matrix<float> buffer;
    buffer.reshape(partial_count * product.rows, round_up(product.columns, width));
    const auto partials = buffer.view().column_range(0, product.columns);
    const auto partial = [&](Index i) {
        return partials.row_range(i * product.rows, product.rows);
    };

    grid.for_each_part([&](Part inner, Part outer) {
        if (weights.transposed) std::swap(inner, outer);
        const auto out = inner.number == 0 ? product : partial(inner.number - 1);
        run(left.column_range(inner.first, inner.size),
            weights.row_range(inner.first, inner.size).column_range(outer.first, outer.size),
            out.column_range(outer.first, outer.size),
            partial_count == 0 ? offset_by(epilogue, 0, outer.first) : Epilogue{});
    });
    if (partial_count == 0) return;
    parallel_ranges(product.rows, 1, [&](Index first, Index rows) HWY_ATTR {
        for (Index i = 0; i < partial_count; ++i) {
            store_with_epilogue(
                partial(i).row_range(first, rows), product.row_range(first, rows), true,
                i + 1 == partial_count ? offset_by(epilogue, first, 0) : Epilogue{});
        }
    });
}

/// Tiles go along the rows, so that what the consumer touches streams through memory.
template <class Format>
void sum_outer_stripe(View packed, View right, Index first_row, IndexRange columns,
                      const TileConsumer& consumer) {
    HWY_ALIGN Tile tile;
    const auto touched = consumer.touched;
    const Index height = packed.columns;
    const Index panels = divide_up(columns.count, panel_columns);
    thread_local Matrix<float> buffer;
    buffer.reshape(panels * packed.rows, panel_columns);
    const auto breadth = [&](Index p) {
        return std::min(panel_columns, columns.count - p * panel_columns);
    };
    const auto panel = [&](Index p) {
        return buffer.view().row_range(p * packed.rows, packed.rows).column_range(0, breadth(p));
    };
    for (Index p = 0; p < panels; ++p)
        pack_columns<Format>(right.column_range(columns.first + p * panel_columns, breadth(p)),
                             panel(p));
    const auto prefetcher_for = [&](Index i, Index p) {
        if (i >= height) return Prefetcher();
        const Index row = first_row + i;
        const Index column = columns.first + p * panel_columns;
        return Prefetcher(touched[0]
                              .row_range(row, std::min(tile_rows, height - i))
                              .column_range(column, breadth(p)),
                          &touched[1](row, column),
                          touched[2].data ? &touched[2](row, column) : nullptr);
    };
    for (Index i = 0; i < height; i += tile_rows) {
        const PackedRows words{&packed(0, i), std::min(tile_rows, height - i), 1, packed.stride};
        for (Index p = 0; p < panels; ++p) {
            const auto prefetch =
                p + 1 < panels ? prefetcher_for(i, p + 1) : prefetcher_for(i + tile_rows, 0);
            consumer.consume(multiply_tile<Format>(words, panel(p), prefetch, tile), first_row + i,
                             columns.first + p * panel_columns);
        }
    }
}

template <class Format>
void sum_outer_serial(View left, View right, Part rows, Part columns,
                      const TileConsumer& consumer) {
    const auto packed = left_buffer(divide_up(left.rows, Format::steps), rows.size);
    pack_columns<Format>(left.column_range(rows.first, rows.size), packed);
    // As many columns at a time as the L2 cache holds, once packed.
    const Index stripe =
        round_up(divide_up(Index{1} << 17, std::max<Index>(packed.rows, 1)), panel_columns);
    for (Index j = 0; j < columns.size; j += stripe) {
        sum_outer_stripe<Format>(packed, right, rows.first,
                                 {columns.first + j, std::min(stripe, columns.size - j)}, consumer);
    }
}

void sum_outer_parallel(View left, View right, Precision precision, const TileConsumer& consumer) {
    const auto run = precision == Precision::bfloat16 && has_bfloat16() ? sum_outer_serial<Bfloat16>
                                                                        : sum_outer_serial<Float32>;
    Grid(left.columns, right.columns).for_each_part([&](Part rows, Part columns) {
        run(left, right, rows, columns, consumer);
    });
}

void store_outer_parallel(View left, View right, Precision precision, MatrixView<float> product) {
    const auto write = [&](const View& tile, Index row, Index column) HWY_ATTR {
        store_with_epilogue(tile, {&product(row, column), tile.rows, tile.columns, product.stride},
                            false, {});
    };
    sum_outer_parallel(left, right, precision, {{product, product}, write});
}

}  // namespace
}  // namespace latent::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent {

HWY_EXPORT(multiply_parallel);
HWY_EXPORT(sum_outer_parallel);
HWY_EXPORT(store_outer_parallel);

void multiply(MatrixView<const float> rows, Factor weights, MatrixView<float> product,
              Precision precision, const Epilogue& epilogue) {
    assert(rows.columns == weights.rows());
    assert(product.rows == rows.rows && product.columns == weights.columns());
    assert(epilogue.bias.empty() || std::ssize(epilogue.bias) >= product.columns);
    if (rows.rows == 0) return;
    HWY_DYNAMIC_DISPATCH(multiply_parallel)(rows, weights, product, precision, epilogue);
}

void sum_outer_products(MatrixView<const float> left, MatrixView<const float> right,
                        Precision precision, const TileConsumer& consumer) {
    assert(left.rows == right.rows);
    HWY_DYNAMIC_DISPATCH(sum_outer_parallel)(left, right, precision, consumer);
}

void store_outer_products(MatrixView<const float> left, MatrixView<const float> right,
                          Precision precision, MatrixView<float> product) {
    assert(left.rows == right.rows);
    assert(product.rows == left.columns && product.columns == right.columns);
    HWY_DYNAMIC_DISPATCH(store_outer_parallel)(left, right, precision, product);
}

}  // namespace latent
#endif
