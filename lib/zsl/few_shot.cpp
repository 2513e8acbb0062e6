#include "zsl/few_shot.hpp"

#include <cmath>

#include "density/mixture_prior.hpp"
#include "vae/inference.hpp"
#include "zsl/predict_options.hpp"
#include "zsl/transductive.hpp"

namespace latent::zsl {
namespace {

/// The earlier rows are not at hand, so codes are drawn from their statistics, and get the
/// posterior variances of some `new_rows`.
std::vector<double> elbo_changes(const Prior& before, const Prior& after, const vae::Model& model,
                                 const RowSource& new_rows) {
    constexpr Index draws = 1024;
    const ClassStatistics& codes = before.statistics;
    const gmm::Mixture old_mixture = before.mixture();
    Random random(0, "elbo change");
    const Array sample = gathered(new_rows, random.subset(new_rows.rows(), draws));
    const auto log_variances = vae::encode(model, sample, false).log_variance;

    Matrix<float> mean(draws, codes.width());
    Matrix<float> log_variance(draws, codes.width());
    for (Index i = 0; i < draws; ++i) {
        const Index c = random.weighted(old_mixture.weights);
        for (Index j = 0; j < codes.width(); ++j) {
            const double deviation = std::sqrt(codes.scatter(c, j) / codes.count[c]);
            mean(i, j) = static_cast<float>(codes.mean(c, j) + deviation * random.normal());
            log_variance(i, j) = log_variances(i % sample.rows(), j);
        }
    }
    std::vector<double> changes(draws);
    const auto add_negative_kl = [&](const gmm::Mixture& mixture, double sign) {
        Matrix<float> table(draws, mixture.components());
        density::MixturePrior(mixture).log_joint({mean, log_variance}, table);
        for (Index i = 0; i < draws; ++i) changes[i] += sign * density::softmax(table.row(i));
    };
    add_negative_kl(after.mixture(), 1);
    add_negative_kl(old_mixture, -1);
    return changes;
}

}  // namespace

FewShotResult few_shot_update(Record stage, const Prior& before, const Examples& examples,
                              Candidates unlabeled_classes, Progress& progress) {
    const vae::Model model = vae::Model::load(stage);
    Prior prior = before;
    for (const Index label : examples.labels) ++prior.rows[label];
    check_class_counts(prior, examples, unlabeled_classes);
    if (prior.linear)
        progress.note("replacing the linear prior by a Gaussian process, for few-shot learning");
    prior.linear.reset();
    add_code_statistics(model, *examples.table.values, examples.labels, prior.statistics);
    prior.predict_gaussians();
    const ClassRegression regression = prior.regression();
    const auto unseen = prior.candidates(Candidates::unseen);
    for (const Index c : unseen)
        prior.unseen_weight[c] = std::min(
            prior.unseen_weight[c], regression.unseen_weight(static_cast<double>(prior.rows[c])));
    progress.note(
        fmt::format("{} of the {} now have labelled rows",
                    std::ranges::count_if(unseen, [&](Index c) { return prior.rows[c] > 0; }),
                    counted(std::ssize(unseen), "unseen class")));
    if (examples.unlabeled) {
        transductive_update(prior, model, *examples.unlabeled, unlabeled_classes, progress);
        stage.values["unlabeled_rows"] =
            stage.integer("unlabeled_rows") + examples.unlabeled->rows();
    }

    prior.save(stage);
    PredictOptions().save(stage, prior);
    const Strings hashes{stage.text("split_hash"), split_hash(examples, prior.classes)};
    stage.values["split_hash"] = Record{{}, {{"hashes", Array::of(hashes)}}}.checksum();
    stage.values["training_rows"] = stage.integer("training_rows") + std::ssize(examples.labels);
    return {std::move(stage), elbo_changes(before, prior, model, *examples.table.values)};
}

}  // namespace latent::zsl
