#pragma once

#include "store/io/file.hpp"
#include "table/row_source.hpp"

namespace latent::profile {

/// A value of a table that is not zero. It may be missing.
struct Nonzero {
    double value;
    std::int32_t row;
    std::int32_t column;
};

/// Calls `work` on the values of `table` that are not zero, some whole rows at a time and in the
/// order of the rows. A sparse matrix is not made dense.
void for_each_nonzero_block(const RowSource& table, Callback<void(std::span<const Nonzero>)> work);

/// Takes the values of a table by rows, and gives them back by columns. They are partitioned by
/// column, and go to a temporary file whenever they fill their share of the memory budget.
class ColumnStore {
public:
    explicit ColumnStore(Index columns);

    void add(std::span<const Nonzero> values);

    /// Calls `work` for every column, in parallel. It may change the values.
    void for_each_column(Callback<void(Index column, std::span<Nonzero>)> work) const;

private:
    struct Partition {
        std::vector<std::span<const Nonzero>> in_memory;
        std::vector<IndexRange> in_file;  ///< in values, not bytes
    };

    void spill();
    void for_each_column_of(Index partition, Callback<void(Index, std::span<Nonzero>)> work) const;

    std::vector<Index> sizes_;  ///< of each column
    std::vector<Partition> partitions_;
    std::vector<Buffer<Nonzero>> blocks_;  ///< each in the order of the partitions
    Index values_in_memory_ = 0;
    Index values_in_file_ = 0;
    std::shared_ptr<const store::File> file_;
};

}  // namespace latent::profile
