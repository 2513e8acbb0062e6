#include "zsl/train.hpp"

#include "preprocess/row_hashes.hpp"
#include "zsl/attributes/fit.hpp"
#include "zsl/classifier.hpp"
#include "zsl/predict_options.hpp"
#include "zsl/shared/detection.hpp"
#include "zsl/shared/fit.hpp"
#include "zsl/validation/cross_validation.hpp"

namespace latent::zsl {
namespace {

void require_two_seen_classes(const Prior& prior) {
    const auto seen = prior.seen_classes();
    if (seen.size() == 1)
        throw Error("all labelled rows have the label {}; at least two classes need rows",
                    in_quotes(prior.classes.names[seen[0]]));
}

Fitted fit_suitable_model(const Examples& examples, const Prior& prior, const Options& options,
                          Progress& progress) {
    const Index seen = std::ssize(prior.seen_classes());
    if (!prior.classes.are_described()) {
        require_two_seen_classes(prior);
        if (constexpr Index many = 20; std::ranges::count(prior.rows, 1) >
                                       std::max(many, std::ssize(examples.row_numbers(true)) / 2))
            throw Error(
                "most rows have a label of their own, so the labels seem to be ids or "
                "measurements; choose a column of classes with latent-import --label");
        progress.note(counted(seen, "class") + ", without attributes");
        return fit_classifier(examples, prior, options, progress);
    }
    auto [shared, encoding] = detect_shared_space(examples, prior, options);
    if (!shared) require_two_seen_classes(prior);
    progress.note(fmt::format("{} seen and {} unseen{}", counted(seen, "class"),
                              prior.classes.size() - seen,
                              shared ? ", described in the rows' own space" : ""));
    return shared ? fit_in_shared_space(examples, prior, std::move(encoding), options, progress)
                  : fit_on_attributes(examples, prior, options, progress);
}

}  // namespace

Trained train(const Examples& examples, const Classes& classes, const Options& requested,
              Progress& progress) {
    const Prior prior = Prior::untrained(classes, examples.class_sizes(classes.size()));
    if (const auto seen = prior.seen_classes();
        !classes.are_described() && std::ssize(seen) < classes.size()) {
        // --model-only has left out their rows, and without attributes nothing is known of them.
        return train({examples.table, numbered_among(seen, examples.labels)},
                     Classes::undescribed(take(classes.names, seen)), requested, progress);
    }
    if (distinct_rows(*examples.table.values, 2).size() < 2)
        throw Error("{}, so there is nothing to learn", examples.labels.size() == 1
                                                            ? "there is only one row"
                                                            : "every column is constant");
    if (classes.size() == 0) throw Error("no row has a label");
    check_class_counts(prior, examples, requested.unlabeled_classes);
    if (const Index count = std::ranges::count(examples.labels, no_label); count > 0)
        progress.note(counted(count, "row") + " without a label");

    Fitted fitted = fit_suitable_model(examples, prior, requested, progress);
    Record stage = fitted.model.vae.save("zsl");
    stage.values.merge(fitted.report.values);
    stage.arrays.merge(fitted.report.arrays);
    fitted.model.prior.save(stage);
    PredictOptions().save(stage, fitted.model.prior);
    stage.values.insert({{"settings/seed", requested.seed},
                         {"split_hash", split_hash(examples, classes)},
                         {"training_rows", std::ssize(examples.labels)},
                         {"unlabeled_rows", fitted.unlabeled_rows}});
    return {std::move(stage), fitted.options};
}

}  // namespace latent::zsl
