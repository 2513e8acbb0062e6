#include "zsl/shared/detection.hpp"

#include <cmath>

#include "checkpoint/scope.hpp"
#include "math/directions.hpp"
#include "zsl/validation/calibrated_stacking.hpp"

namespace latent::zsl {
namespace {

constexpr Index most_shared_columns = 4096;  // the rotation is cubic in them
/// In standard deviations; unrelated descriptions reach it once in a thousand tables.
constexpr double least_alignment = 3;
/// Fewer labelled rows cannot show an alignment. Nor can they fit a regression on so many
/// attributes, and such widths are seldom equal by chance.
constexpr Index least_rows_to_test = 25;
constexpr Index least_trusted_width = 64;

/// Why they cannot share a space; empty if they can.
std::string obstacle(const Classes& classes, const Schema& rows) {
    if (classes.schema.width() != rows.width())
        return fmt::format("the classes have {} and the rows {}",
                           counted(classes.schema.width(), "attribute"),
                           counted(rows.width(), "column"));
    if (rows.width() > most_shared_columns)
        return fmt::format("there are more than {}", counted(most_shared_columns, "column"));
    for (const Index c : classes.order) {
        if (as_eigen(classes.attributes.row(c)).isZero(0))
            return fmt::format("that of {} is all zeros", in_quotes(classes.names[c]));
    }
    return {};
}

/// The inner product of the classes' centred means M and descriptions A, in standard deviations of
/// its value if the descriptions were rotated at random: ‖MᵀA‖ / √D.
double alignment(const ClassCrossValidation& cv) {
    const Matrix<float> rows = copy_of<float>(cv.table.values->all().to_matrix().view());
    const Matrix<double> own = ClassStatistics(rows, cv.labels, cv.classes()).mean;
    const Matrix<double> means = centred_on(column_means(own), own);
    const Matrix<double> descriptions = centred_directions(cv.attributes);
    const Matrix<double> cross = product(means, descriptions, Transpose::left);
    return as_eigen(cross).trace() / as_eigen(cross).norm() * std::sqrt(rows.columns());
}

Detection test_on_labels(const Examples& examples, const Prior& prior, Index seed) {
    const FoldPlan no_folds{.held_out = std::nullopt,
                            .most_rows = FoldPlan::usual_most_rows(examples.table.schema),
                            .seed = seed};
    const auto seen = prior.seen_classes();
    const bool aligned = checkpointed("alignment", [&] {
        return alignment({examples, prior.classes.attributes, seen, no_folds}) > least_alignment;
    });
    // With fewer classes, a fold has no choice among those that it holds out.
    if (!aligned || FoldPlan::usual_held_out(std::ssize(seen)) < 2) return {aligned};
    SharedEncoding encoding(examples, prior.classes, seed);
    const auto accuracy = [&](const std::vector<FoldCosts>& costs) {
        return evaluate_folds(encoding.cv, costs, false).unseen_accuracy;
    };
    const bool regression_is_better = checkpointed("regression", [&] {
        return accuracy(encoding.regression_costs()) > accuracy(encoding.costs(encoding.space));
    });
    if (regression_is_better) return {false};
    return {true, std::move(encoding)};
}

}  // namespace

Detection detect_shared_space(const Examples& examples, const Prior& prior,
                              const Options& options) {
    const Schema& rows = examples.table.schema;
    const std::string why_not = obstacle(prior.classes, rows);
    if (prior.seen_classes().empty()) {
        if (!why_not.empty())
            throw Error(
                "no row has a label, and without labels the descriptions must be made by the "
                "rows' encoder, but {}; attach labels with latent-import --label or --labels",
                why_not);
        if (options.ask_for_regression())
            throw UsageError(
                "no row has a label, so --recipe and the options of training do not apply");
    }
    if (options.ask_for_regression() || !why_not.empty()) return {false};
    if (same_encoder(prior.classes.schema, rows)) return {true};
    const bool untestable = prior.seen_classes().size() < 2 ||
                            std::ssize(examples.row_numbers(true)) < least_rows_to_test;
    if (prior.seen_classes().empty() || (untestable && rows.width() >= least_trusted_width)) {
        refuse_other_encoder(rows, prior.classes.schema);
        return {true};
    }
    return test_on_labels(examples, prior, options.seed);
}

}  // namespace latent::zsl
