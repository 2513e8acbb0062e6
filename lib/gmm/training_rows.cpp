#include "gmm/training_rows.hpp"

#include "preprocess/missing_values.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"

namespace latent::gmm {
namespace {

/// Scales the weights up to average 1 if they average less, and returns their former unit.
double scale_weights(RowSupervision& supervision, Index rows) {
    if (supervision.sample_weights.size() == 0) return 1;
    const double unit = std::min(
        Observations{nullptr, supervision}.total_weight() / static_cast<double>(rows), 1.0);
    auto weights = supervision.sample_weights.to_vector<double>();
    for (double& weight : weights) weight /= unit;
    supervision.sample_weights = Array::of(weights);
    return unit;
}

}  // namespace

RowSet usable_rows(const Table& table, const RowSupervision& supervision) {
    auto usable = nonempty_rows(table, false);
    for (Index row = 0; row < supervision.sample_weights.size(); ++row)
        usable[row] = usable[row] && supervision.weight(row) > 0;
    RowSet rows(std::move(usable));
    if (rows.size() == 0) throw Error("no row has both a value and a weight");
    return rows;
}

TrainingRows::TrainingRows(const Table& all, const Supervision& all_supervision)
    : chosen(usable_rows(all, all_supervision.rows)),
      table{cache_rows(with_rows(all.values, chosen)), all.schema},
      supervision(all_supervision.rows.select(chosen)),
      classes(all_supervision.classes),
      weight_unit(scale_weights(supervision, chosen.size())),
      summary(summarise(table, MissingPolicy::allow)) {}

}  // namespace latent::gmm
