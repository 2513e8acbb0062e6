#include "table/row_source.hpp"

#include <bit>

#include "base/threads.hpp"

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
                for (Index i = first; i < first + count; ++i) {
                    std::ranges::copy(from.row(rows[i]), to.row(i).begin());
                }
            });
        });
    }

private:
    Array array_;
};

}  // namespace

void RowSource::gather(std::span<const Index> rows, const Array& out) const {
    for (Index i = 0, run = 0; i < std::ssize(rows); i += run) {
        for (run = 1; i + run < std::ssize(rows) && rows[i + run] == rows[i] + run;) ++run;
        out.set_rows(i, block(rows[i], run));
    }
}

Rows rows_of(const Array& array) {
    return std::make_shared<MemoryRows>(array.shape().empty() ? array.reshaped({1}) : array);
}

Rows in_memory(const Rows& source) {
    if (dynamic_cast<const MemoryRows*>(source.get())) return source;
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
    const auto rows = std::clamp<Index>(block_values / std::max<Index>(columns, 1), 64, 16384);
    return static_cast<Index>(std::bit_floor<std::size_t>(rows));
}

void for_each_block(const RowSource& source, Callback<void(Index, const Array&)> work) {
    const Index step = block_rows(source.columns());
    for (Index first = 0; first < source.rows(); first += step) {
        work(first, source.block(first, std::min(step, source.rows() - first)));
    }
}

}  // namespace latent
