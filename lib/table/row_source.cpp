#include "table/row_source.hpp"

#include <bit>

#include "parallel/background.hpp"

namespace latent {
namespace {

class MemoryRows : public RowSource {
public:
    explicit MemoryRows(const Array& array)
        : RowSource(array.type(), array.shape()), array_(array.reshaped({rows(), columns()})) {}

    Array block(Index first, Index count) const override { return array_.row_range(first, count); }

    void gather(std::span<const Index> rows, const Array& out) const override {
        array_.visit([&]<class T>(MatrixView<T> from) {
            const auto to = out.matrix<T>();
            parallel_ranges(std::ssize(rows), 1, [&](Index first, Index count) {
                for (Index i = first; i < first + count; ++i)
                    std::ranges::copy(from.row(rows[i]), to.row(i).begin());
            });
        });
    }

    bool is_resident() const override { return true; }

private:
    Array array_;
};

}  // namespace

// Rows that lie close together are read in one piece.
void RowSource::gather(std::span<const Index> rows, const Array& out) const {
    constexpr Index skippable_bytes = 8192;  // cheaper to read than to seek past
    const Index near = 1 + skippable_bytes / std::max<Index>(row_bytes(), 1);
    for_each_run(rows, near, block_rows(columns()), [&](Index at, std::span<const Index> run) {
        block(run[0], run.back() - run[0] + 1).visit([&]<class T>(MatrixView<T> from) {
            const auto to = out.matrix<T>();
            for (const Index row : run)
                std::ranges::copy(from.row(row - run[0]), to.row(at++).begin());
        });
    });
}

SparseBlock RowSource::nonzeros(std::span<const Index> rows) const {
    return SparseBlock::of(gathered(*this, rows));
}

Array SparseSource::block(Index first, Index count) const {
    return gathered(*this, indices_in({first, count}));
}

void SparseSource::gather(std::span<const Index> rows, const Array& out) const {
    const Index step = block_rows(columns());
    for (Index done = 0; done < std::ssize(rows); done += step) {
        const auto some = nonzeros(rows.subspan(done, std::min(step, std::ssize(rows) - done)));
        for (Index i = 0; i < some.rows(); ++i) some.expand_row(i, out, done + i);
    }
}

Rows rows_of(const Array& array) {
    return std::make_shared<MemoryRows>(array.shape().empty() ? array.reshaped({1}) : array);
}

Rows in_memory(const Rows& source) {
    if (source->is_resident() && !source->is_sharded()) return source;
    const Array all(source->type(), source->shape());
    for_each_block(*source, [&](Index first, const Array& block) { all.set_rows(first, block); });
    return rows_of(all);
}

Array gathered(const RowSource& source, std::span<const Index> rows) {
    Array taken(source.type(), {std::ssize(rows), source.columns()});
    source.gather(rows, taken);
    return taken;
}

Matrix<double> take(const RowSource& source, std::span<const Index> rows) {
    return gathered(source, rows).to_matrix();
}

Index block_rows(Index columns) {
    constexpr Index block_values = Index{1} << 20;
    constexpr Index fewest = 64;
    constexpr Index most = 16'384;
    const Index rows = std::clamp(block_values / std::max<Index>(columns, 1), fewest, most);
    return static_cast<Index>(std::bit_floor<std::size_t>(rows));
}

void for_each_block(const RowSource& source, IndexRange rows, Index step, BlockWork work) {
    const auto read = [&](Index first) {
        return source.block(first, std::min(step, rows.end() - first));
    };
    std::future<Array> ahead;
    for (Index first = rows.first; first < rows.end(); first += step) {
        const Array block = ahead.valid() ? ahead.get() : read(first);
        if (!source.is_resident() && first + step < rows.end())
            ahead = in_background([&read, next = first + step] { return read(next); });
        work(first, block);
    }
}

void for_each_block(const RowSource& source, BlockWork work) {
    for_each_block(source, {0, source.rows()}, block_rows(source.columns()), work);
}

void for_each_sparse_block(const RowSource& source, IndexRange rows, SparseBlockWork work) {
    const Index step = block_rows(source.columns());
    if (!source.is_sparse()) {
        return for_each_block(source, rows, step, [&](Index first, const Array& block) {
            work(first, SparseBlock::of(block));
        });
    }
    for (Index first = rows.first; first < rows.end(); first += step)
        work(first, source.nonzeros(indices_in({first, std::min(step, rows.end() - first)})));
}

bool is_mostly_zero(const RowSource& source) {
    constexpr Index sample_rows = 64;
    constexpr Index least_values_per_nonzero = 8;
    std::vector<Index> rows(std::min(sample_rows, source.rows()));
    for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = i * source.rows() / std::ssize(rows);
    return least_values_per_nonzero * source.nonzeros(rows).values.size() <
           std::ssize(rows) * source.columns();
}

IndexRange own_rows(const RowSource& source, int rank) {
    constexpr Index min_grain = 1024;  // a power of two, like the rows of a block
    return ranks::share(source.rows(), std::max(block_rows(source.columns()), min_grain), rank);
}

void for_each_own_block(const RowSource& source, BlockWork work) {
    for_each_block(source, own_rows(source), block_rows(source.columns()), work);
    ranks::barrier();
}

void for_each_own_sparse_block(const RowSource& source, SparseBlockWork work) {
    for_each_sparse_block(source, own_rows(source), work);
    ranks::barrier();
}

}  // namespace latent
