#include "zsl/disclosure.hpp"

#include "math/stats/disclosure.hpp"
#include "table/cache.hpp"
#include "table/views.hpp"
#include "zsl/transductive/em.hpp"

namespace latent::zsl {
namespace {

Strings small_classes(const Classes& classes, std::span<const Index> sizes) {
    Strings names;
    for (Index c = 0; c < classes.size(); ++c) {
        if (sizes[c] > 0 && sizes[c] < fewest_rows) names.push_back(in_quotes(classes.names[c]));
    }
    return names;
}

std::string too_few_rows_for_any_class() {
    return fmt::format(
        "no class has {}, so the rows could be read from the model; add rows, or do without "
        "--model-only and keep the file private",
        counted(fewest_rows, "row"));
}

}  // namespace

Examples without_small_classes(Examples examples, const Classes& classes, Progress& progress) {
    const auto sizes = examples.class_sizes(classes.size());
    const Strings small = small_classes(classes, sizes);
    if (small.empty()) return examples;
    auto rows = first_indices(std::ssize(examples.labels));
    std::erase_if(rows, [&](Index row) {
        return examples.labels[row] != no_label && sizes[examples.labels[row]] < fewest_rows;
    });
    if (rows.empty()) throw Error("{}", too_few_rows_for_any_class());
    progress.warn(fmt::format(
        "--model-only leaves out the rows of {}, which could be read from a class of fewer than {}",
        listed(small), fewest_rows));
    examples.table.values = cache_rows(with_rows(examples.table.values, rows));
    examples.labels = take(examples.labels, rows);
    return examples;
}

void forget_small_classes(Record& stage) {
    Prior prior = Prior::load(stage);
    if (const Strings small = small_classes(prior.classes, prior.rows); !small.empty()) {
        throw Error(
            "the rows of {} could be read from the earlier model, as a class needs {}; train that "
            "model without them",
            listed(small), fewest_rows);
    }
    ClassStatistics kept(prior.classes.size(), prior.statistics.width());
    const double weight = prior.is<SharedPrior>() ? 1 : unlabeled_weight;
    for (Index c = 0; c < prior.classes.size(); ++c) {
        if (prior.rows[c] > 0 || !too_few(prior.statistics.count[c] / weight))
            kept.add_class(c, prior.statistics, c);
    }
    if (kept.count == prior.statistics.count) return;
    if (kept.total_count() == 0) throw Error("{}", too_few_rows_for_any_class());
    prior.statistics = kept;
    prior.predict_classes();
    prior.save(stage);
}

}  // namespace latent::zsl
