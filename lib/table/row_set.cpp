#include "table/row_set.hpp"

#include <cassert>

namespace latent {
namespace {

std::vector<bool> mask_of(Index rows, std::span<const Index> members) {
    std::vector<bool> mask(rows);
    for (const Index row : members) mask[row] = true;
    return mask;
}

}  // namespace

RowSet::RowSet(std::vector<bool> mask) {
    std::vector<Index> skip_index;
    for (Index row = 0, rows = std::ssize(mask); row < rows; ++row) {
        if (mask[row] && size_++ % spacing == 0) skip_index.push_back(row);
    }
    storage_ = std::make_shared<const Storage>(Storage{std::move(mask), std::move(skip_index)});
}

RowSet::RowSet(Index rows, std::span<const Index> members) : RowSet(mask_of(rows, members)) {}

void RowSet::list(IndexRange positions, std::vector<Index>& rows) const {
    if (positions.count == 0) return;
    assert(positions.first >= 0 && positions.end() <= size_);
    Index row = storage_->skip_index[positions.first / spacing];
    for (Index at = positions.first / spacing * spacing; at < positions.end(); ++row) {
        if (storage_->mask[row] && at++ >= positions.first) rows.push_back(row);
    }
}

std::vector<Index> RowSet::list() const {
    std::vector<Index> rows;
    list({0, size_}, rows);
    return rows;
}

std::vector<Index> RowSet::at(std::span<const Index> positions) const {
    std::vector<Index> rows;
    for_each_run(positions, 1, size_, [&](Index /*at*/, std::span<const Index> run) {
        list({run[0], std::ssize(run)}, rows);
    });
    return rows;
}

}  // namespace latent
