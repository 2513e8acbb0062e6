#include "profile/column_store.hpp"

#include <utility>

#include "base/memory_budget.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::profile {
namespace {

/// Column j is in partition j mod this. One partition must fit in memory, and its share of a block
/// should be long enough to be read quickly.
constexpr Index most_partitions = 1024;

/// A block is partitioned at once. With the rest of its last row, it fills a huge page of 2 MB.
constexpr Index block_values = 120'000;
constexpr Index huge_page_values = (2 << 20) / sizeof(Nonzero);

/// A quarter of the budget is for the values that are kept, and a quarter for those being sorted.
Index values_within_budget() {
    return static_cast<Index>(memory_budget() / 4 / sizeof(Nonzero));
}

std::size_t partition_of(const Nonzero& value) {
    return static_cast<std::size_t>(value.column) % most_partitions;
}

}  // namespace

void for_each_nonzero_block(const RowSource& table, Callback<void(std::span<const Nonzero>)> work) {
    Buffer<Nonzero> values;
    values.reserve(block_values + table.columns());
    for_each_sparse_block(table, {0, table.rows()}, [&](Index first, const SparseBlock& block) {
        const Array numbers = block.values.converted(Type::float64);
        for (Index i = 0; i < block.rows(); ++i) {
            const auto row = static_cast<std::int32_t>(first + i);
            for (Index at = block.starts[i]; at < block.starts[i + 1]; ++at)
                values.push_back({numbers.as<double>()[at], row, block.columns[at]});
            if (std::ssize(values) < block_values) continue;
            work(values);
            values.clear();
        }
    });
    if (!values.empty()) work(values);
}

ColumnStore::ColumnStore(Index columns)
    : sizes_(columns), partitions_(std::min(columns, most_partitions)) {}

void ColumnStore::add(std::span<const Nonzero> values) {
    std::vector<Index> next(partitions_.size());  // for each, the place of its next value
    for (const Nonzero& value : values) {
        ++next[partition_of(value)];
        ++sizes_[value.column];
    }
    Buffer<Nonzero>& block = blocks_.emplace_back(round_up(std::ssize(values), huge_page_values));
    for (Index p = 0, start = 0; p < std::ssize(next); ++p) {
        partitions_[p].in_memory.emplace_back(block.data() + start, next[p]);
        start += std::exchange(next[p], start);
    }
    for (const Nonzero& value : values) block[next[partition_of(value)]++] = value;
    values_in_memory_ += std::ssize(block);
    if (values_in_memory_ > values_within_budget()) spill();
}

void ColumnStore::spill() {
    if (!file_) file_ = store::scratch_file();
    for (Partition& partition : partitions_) {
        std::vector<Nonzero> values;
        for (const auto piece : partition.in_memory)
            values.insert(values.end(), piece.begin(), piece.end());
        store::within_scratch([&] { file_->write(std::as_bytes(std::span(values))); });
        partition.in_file.push_back({values_in_file_, std::ssize(values)});
        partition.in_memory.clear();
        values_in_file_ += std::ssize(values);
    }
    blocks_.clear();
    values_in_memory_ = 0;
}

void ColumnStore::for_each_column(Callback<void(Index, std::span<Nonzero>)> work) const {
    const Index count = std::ssize(partitions_);
    std::vector<Index> sizes(count, 1);
    for (Index j = 0; j < std::ssize(sizes_); ++j) sizes[j % most_partitions] += sizes_[j];
    const Index at_once = std::max<Index>(values_within_budget() / std::ranges::max(sizes), 1);
    for (Index first = 0; first < count; first += at_once) {
        parallel_queue(std::min(at_once, count - first),
                       [&](Index task) { for_each_column_of(first + task, work); });
    }
}

// A counting sort by column.
void ColumnStore::for_each_column_of(Index partition,
                                     Callback<void(Index, std::span<Nonzero>)> work) const {
    std::vector<Index> next;  // for each of its columns, the place of its next value
    Index size = 0;
    for (Index j = partition; j < std::ssize(sizes_); j += most_partitions)
        next.push_back(std::exchange(size, size + sizes_[j]));
    std::vector<Nonzero> by_column(size);
    const auto distribute = [&](std::span<const Nonzero> values) {
        for (const Nonzero& value : values)
            by_column[next[value.column / most_partitions]++] = value;
    };
    for (const IndexRange& piece : partitions_[partition].in_file) {
        std::vector<Nonzero> values(piece.count);
        file_->read(piece.first * Index{sizeof(Nonzero)},
                    std::as_writable_bytes(std::span(values)));
        distribute(values);
    }
    for (const auto piece : partitions_[partition].in_memory) distribute(piece);
    for (Index j = partition; j < std::ssize(sizes_); j += most_partitions)
        work(j, std::span(by_column).first(next[j / most_partitions]).last(sizes_[j]));
}

}  // namespace latent::profile
