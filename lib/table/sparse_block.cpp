#include "table/sparse_block.hpp"

#include <algorithm>
#include <cstring>

namespace latent {

SparseBlock SparseBlock::of(const Array& dense) {
    SparseBlock block;
    dense.visit_numbers([&]<class T>(MatrixView<T> from) {
        const Index count = dense.size() - std::ranges::count(dense.as<T>(), T{0});
        // Every value is written to the next free place, which saves a branch but needs one more.
        block.columns.resize(count + 1);
        const Array values(dense.type(), {count + 1});
        const auto to = values.as<T>();
        for (Index i = 0, next = 0; i < from.rows; ++i) {
            for (Index j = 0; j < from.columns; ++j) {
                block.columns[next] = static_cast<std::int32_t>(j);
                to[next] = from(i, j);
                next += from(i, j) != 0;
            }
            block.starts.push_back(next);
        }
        block.columns.pop_back();
        block.values = values.row_range(0, count);
    });
    return block;
}

Index SparseBlock::bytes() const {
    return static_cast<Index>(std::span(starts).size_bytes() + std::span(columns).size_bytes() +
                              values.bytes().size());
}

void SparseBlock::expand_row(Index i, const Array& dense, Index to) const {
    dense.visit_numbers([&]<class T>(MatrixView<T> rows) {
        const auto from = values.as<T>();
        std::ranges::fill(rows.row(to), T{0});
        for (Index at = starts[i]; at < starts[i + 1]; ++at) rows(to, columns[at]) = from[at];
    });
}

void SparseBuilder::end_row(const Array& values) {
    if (!std::ranges::is_sorted(row_)) std::ranges::sort(row_);
    auto& columns = block_.columns;
    values.visit_numbers([&]<class T>(MatrixView<T> from) {
        values_.resize((columns.size() + row_.size()) * sizeof(T));
        for (auto entry = row_.begin(); entry != row_.end();) {
            const Index column = entry->first;
            T sum = 0;
            for (; entry != row_.end() && entry->first == column; ++entry)
                sum += from.data[entry->second];
            if (sum == 0) continue;
            std::memcpy(&values_[columns.size() * sizeof(T)], &sum, sizeof(T));
            columns.push_back(static_cast<std::int32_t>(column));
        }
        values_.resize(columns.size() * sizeof(T));
    });
    block_.starts.push_back(std::ssize(columns));
    row_.clear();
}

void SparseBuilder::copy_row(const SparseBlock& from, Index i) {
    const auto [first, count] = from.row(i);
    const auto columns = std::span(from.columns).subspan(first, count);
    const auto bytes = from.values.row_range(first, count).bytes();
    values_.insert(values_.end(), bytes.begin(), bytes.end());
    block_.columns.insert(block_.columns.end(), columns.begin(), columns.end());
    block_.starts.push_back(std::ssize(block_.columns));
}

SparseBlock SparseBuilder::finish() {
    block_.columns.shrink_to_fit();
    block_.values = Array(type_, {std::ssize(block_.columns)});
    std::ranges::copy(values_, block_.values.bytes().begin());
    return std::move(block_);
}

}  // namespace latent
