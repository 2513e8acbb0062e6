#include "table/held_out.hpp"

#include <cmath>

#include "math/random.hpp"

namespace latent {

void HeldOutRows::save(Record& stage) const {
    constexpr Index most_saved = 16'384;  // enough to resolve the top 0.1% of the scores
    if (rows.empty()) return;
    const auto saved = take(rows, Random(0, "held out").stratified(std::ssize(rows), most_saved));
    stage.put("anomaly/held_out", {{{"table_rows", table_rows}}, {{"rows", Array::of(saved)}}});
}

HeldOutRows HeldOutRows::load(const Record& stage, Index table_rows) {
    const Record group = stage.group("anomaly/held_out");
    if (group.arrays.empty() || group.integer("table_rows") != table_rows) return {table_rows};
    std::vector<Index> rows;
    for (const double row : group.numbers("rows", {Record::any})) {
        if (row < static_cast<double>(rows.empty() ? 0 : rows.back() + 1) ||
            row >= static_cast<double>(table_rows))
            throw Error("anomaly/held_out/rows must ascend, within the table");
        rows.push_back(static_cast<Index>(row));
    }
    return {table_rows, std::move(rows)};
}

Optimism Optimism::renumbered(const RowSet& fitted) const {
    if (by_row.empty()) return {};
    const auto rows = fitted.list();
    Optimism result;
    for (const auto& [row, amount] : by_row) result.by_row[rows[row]] = amount;
    return result;
}

void Optimism::save(Record& stage) const {
    std::vector<Index> rows;
    std::vector<double> amounts;
    for (const auto& [row, amount] : by_row) {
        if (!std::isfinite(amount)) continue;
        rows.push_back(row);
        amounts.push_back(amount);
    }
    stage.erase("optimism");
    stage.put("optimism", {{}, {{"rows", Array::of(rows)}, {"amounts", Array::of(amounts)}}});
}

Optimism Optimism::take_from(Record& stage) {
    const Record group = stage.group("optimism");
    stage.erase("optimism");
    Optimism result;
    if (group.arrays.empty()) return result;
    const auto rows = group.array("rows", {Record::any}).to_vector<Index>();
    const auto amounts = group.numbers("amounts", {std::ssize(rows)});
    for (std::size_t i = 0; i < rows.size(); ++i) result.by_row[rows[i]] = amounts[i];
    return result;
}

}  // namespace latent
