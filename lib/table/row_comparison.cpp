#include "table/row_comparison.hpp"

#include "table/annotations.hpp"

namespace latent {

std::optional<Mismatch> first_mismatch(const RowSource& ours, const RowSource& theirs,
                                       const MissingValues* missing) {
    // Most columns that differ do so at once.
    for (Index first = 0, step = 16; first < ours.rows(); first += step, step = block_rows(1)) {
        const Index count = std::min(step, ours.rows() - first);
        const Strings a = as_names(ours.block(first, count));
        const Strings b = as_names(theirs.block(first, count));
        const bool numeric = (ours.type() == Type::text) != (theirs.type() == Type::text);
        for (Index i = 0; i < count; ++i) {
            if (a[i] == b[i] || (missing && (a[i].empty() || missing->is_missing_text(b[i]))))
                continue;
            if (numeric && parse_double(a[i]) && parse_double(a[i]) == parse_double(b[i])) continue;
            return Mismatch{first + i, a[i], b[i]};
        }
    }
    return {};
}

Rows reordered(const Rows& values, const RowOrder& order) {
    return order.empty() || !values ? values : rows_of(gathered(*in_memory(values), order));
}

RowsById rows_by_id(const RowSource& values) {
    RowsById rows;
    for (auto& id : as_names(values)) {
        if (id.empty() || !rows.emplace(std::move(id), std::ssize(rows)).second) return {};
    }
    return rows;
}

std::optional<RowOrder> order_of_ids(const RowsById& ours, const RowSource& theirs) {
    std::vector<Index> order;
    std::vector<bool> taken(ours.size());
    for (const auto& id : as_names(theirs)) {
        const auto found = ours.find(id);
        if (found == ours.end() || taken[found->second]) return {};
        taken[order.emplace_back(found->second)] = true;
    }
    return std::ranges::is_sorted(order) ? RowOrder() : order;
}

bool are_row_numbers(const RowSource& values) {
    std::optional<std::int64_t> last;
    for (Index first = 0, step = block_rows(1); first < values.rows(); first += step) {
        const Array block = values.block(first, std::min(step, values.rows() - first));
        for (const auto& name : as_names(block)) {
            const auto number = parse_integer(name);
            if (!number || (last && !(*number > *last && *number - 1 == *last))) return false;
            last = number;
        }
    }
    return true;
}

}  // namespace latent
