#include "vade/terms.hpp"

#include <cmath>
#include <numeric>

#include "image/augmentation.hpp"
#include "math/eigen.hpp"

namespace latent::vade {
namespace {

using density::softmax;

/// The cross-entropy from each row's soft label to the γ of its counterpart in one of the batches:
/// of itself in the first, or of its partner in the second. As a proper scoring rule, it makes γ
/// as sure as the labels are, and no surer.
class PseudoLabelLoss : public ClusterTerm {
public:
    PseudoLabelLoss(const Prior& mixture, const SoftLabels& labels, Index batch)
        : ClusterTerm(mixture), labels_(labels), batch_(batch) {}

    std::string name() const override { return graph_term_names[batch_]; }

private:
    Index rows(const vae::Step& step) const override {
        return (batch_ + 1) * step.batches[0].size();
    }

    void score(const vae::Step& step, MatrixView<float> log_joint,
               std::span<float> losses) override {
        const Index first = step.batches[batch_].first;
        fill(log_joint.row_range(0, first), 0);
        for (Index i = 0; i < std::ssize(losses); ++i) {
            const auto row = log_joint.row(first + i);
            labels_.read(step.batches[0].rows[i], target_);
            losses[i] = -as_eigen(target_).dot(as_eigen(row));
            losses[i] += softmax(row);
            as_eigen(row) -= as_eigen(target_);
        }
    }

    const SoftLabels& labels_;
    Index batch_;
    std::vector<float> target_ = std::vector<float>(prior.components());
};

}  // namespace

void ClusterTerm::evaluate(const vae::Step& step, float weight, std::span<float> losses) {
    prior.read(step.model.parameters, values_);
    const density::DiagonalGaussians posteriors{step.codes.mean, step.codes.log_variance};
    table_.reshape(rows(step), prior.components());
    values_.log_joint(posteriors, table_);
    score(step, table_, losses);
    if (!step.gradient) return;

    gradient_ = values_;  // for its shape
    std::ranges::fill(gradient_.log_weights, 0);
    fill(gradient_.mean.view(), 0);
    fill(gradient_.log_variance.view(), 0);
    for (Index i = 0; i < table_.rows(); ++i) {
        for (Index c = 0; c < table_.columns(); ++c) {
            gradient_.log_weights[c] += weight * table_(i, c);
            table_(i, c) *= -weight;  // by KL_c
        }
    }
    const float total = std::reduce(gradient_.log_weights.begin(), gradient_.log_weights.end());
    for (Index c = 0; c < table_.columns(); ++c)  // through the softmax of the logits
        gradient_.log_weights[c] -= total * std::exp(values_.log_weights[c]);
    add_pairwise_kl_gradient(posteriors, values_.components(), table_,
                             {step.code_gradients->mean, step.code_gradients->log_variance},
                             {gradient_.mean, gradient_.log_variance});
    prior.add_gradient(gradient_, *step.gradient);
}

void MixtureKl::score(const vae::Step& step, MatrixView<float> log_joint, std::span<float> losses) {
    if (step.gradient) ++steps_;
    for (Index i = 0; i < log_joint.rows; ++i) {
        const auto row = log_joint.row(i);
        if (step.gradient) ++wins_[std::ranges::max_element(row) - row.begin()];
        losses[i] = -softmax(row);
        for (float& responsibility : row) responsibility = -responsibility;
    }
}

void MixtureKl::begin_epoch(vae::Model& model, Index /*epoch*/) {
    if (steps_ < patience_ || prior.has_fixed_weights()) return;
    steps_ = 0;
    for (Index c = 0; c < prior.components(); ++c) {
        const auto largest = std::ranges::max_element(wins_);
        if (wins_[c] > 0 || *largest < 2) continue;
        prior.split(model.parameters, largest - wins_.begin(), c);
        wins_[c] = *largest /= 2;
        ++reseeded_;
    }
    std::ranges::fill(wins_, 0);
}

void MixtureKl::restore(const Record& state) {
    reseeded_ = state.integer("reseeded");
    steps_ = state.integer("steps");
    wins_ = state.array("wins", {prior.components()}).to_vector<Index>();
}

void add_graph_terms(vae::Phase& phase, const Prior& prior, const Start& start, const Rows& rows,
                     const Options& options, Index seed) {
    const SoftLabels& labels = start.levels.best().labels;
    if (options.start_weight > 0)
        phase.terms.push_back(
            {std::make_shared<PseudoLabelLoss>(prior, labels, 0), options.start_weight});
    if (options.neighbour_weight == 0) return;
    phase.terms.push_back(
        {std::make_shared<PseudoLabelLoss>(prior, labels, 1), options.neighbour_weight});
    const Shape& image_shape = start.image_shape;
    const Index variants = image_shape.empty() ? 1 : 1'000'000;  // a new one for each step
    const auto choose = [&graph = start.graph, variants, seed](Index step,
                                                               std::span<const Index> batch,
                                                               std::vector<Index>& partners) {
        partners.clear();
        for (const Index row : batch) {
            Random random(seed, "partner", step, row);
            const bool itself = variants > 1 && random.uniform() < 0.5;
            partners.push_back(step % variants * graph.size() +
                               (itself ? row : graph.sample_neighbour(row, random)));
        }
    };
    phase.samplers.push_back(
        {variants > 1 ? random_affine(rows, image_shape, variants, seed) : rows, choose});
}

}  // namespace latent::vade
