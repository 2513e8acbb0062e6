#include "table/row_set.hpp"

namespace latent {
namespace {

std::vector<bool> marks_for(Index rows, std::span<const Index> members) {
    std::vector<bool> marks(rows);
    for (const Index row : members) marks[row] = true;
    return marks;
}

}  // namespace

RowSet::RowSet(std::vector<bool> marks) {
    std::vector<Index> milestones;
    for (Index row = 0, rows = std::ssize(marks); row < rows; ++row) {
        if (marks[row] && size_++ % spacing == 0) milestones.push_back(row);
    }
    contents_ = std::make_shared<const Contents>(Contents{std::move(marks), std::move(milestones)});
}

RowSet::RowSet(Index rows, std::span<const Index> members) : RowSet(marks_for(rows, members)) {}

void RowSet::list(IndexRange positions, std::vector<Index>& rows) const {
    if (positions.count == 0) return;
    Index row = contents_->milestones[positions.first / spacing];
    for (Index at = positions.first / spacing * spacing; at < positions.end(); ++row) {
        if (contents_->marks[row] && at++ >= positions.first) rows.push_back(row);
    }
}

std::vector<Index> RowSet::list() const {
    std::vector<Index> rows;
    list({0, size_}, rows);
    return rows;
}

std::vector<Index> RowSet::at(std::span<const Index> positions) const {
    std::vector<Index> rows;
    for (std::size_t i = 0, run = 0; i < positions.size(); i += run) {
        for (run = 1;
             i + run < positions.size() && positions[i + run] == positions[i + run - 1] + 1;)
            ++run;
        list({positions[i], static_cast<Index>(run)}, rows);
    }
    return rows;
}

}  // namespace latent
