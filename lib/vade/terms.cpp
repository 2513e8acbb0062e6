#include "vade/terms.hpp"

#include <cmath>
#include <numeric>

#include "image/augmentation.hpp"

namespace latent::vade {
namespace {

using density::softmax;

/// Cross-entropy: −log γ of the row's cluster in `labels`.
class PseudoLabelLoss : public ClusterTerm {
public:
    PseudoLabelLoss(const Prior& mixture, std::vector<Index> labels)
        : ClusterTerm(mixture), labels_(std::move(labels)) {}

    std::string name() const override { return "start"; }

private:
    void score(const vae::Step& step, MatrixView<float> log_joint,
               std::span<float> losses) override {
        for (Index i = 0; i < log_joint.rows; ++i) {
            float& target = log_joint(i, labels_[step.batches[0].rows[i]]);
            losses[i] = -target;
            losses[i] += softmax(log_joint.row(i));
            target -= 1;
        }
    }

    std::vector<Index> labels_;
};

/// −log Σ_c γ_c·γ′_c, for a row and its partner in the second batch.
class NeighbourConsistencyLoss : public ClusterTerm {
public:
    using ClusterTerm::ClusterTerm;

    std::string name() const override { return "neighbours"; }

private:
    Index rows(const vae::Step& step) const override { return 2 * step.batches[0].size(); }

    void score(const vae::Step& step, MatrixView<float> log_joint,
               std::span<float> losses) override {
        for (Index i = 0; i < std::ssize(losses); ++i) {
            const auto own = log_joint.row(i);
            const auto partner = log_joint.row(step.batches[1].first + i);
            std::ranges::transform(own, partner, product_.begin(), std::plus());
            losses[i] = softmax(own) + softmax(partner) - softmax(product_);
            std::ranges::transform(own, product_, own.begin(), std::minus());
            std::ranges::transform(partner, product_, partner.begin(), std::minus());
        }
    }

    std::vector<float> product_ = std::vector<float>(prior.components());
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
    if (steps_ < patience_) return;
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

void add_graph_terms(vae::Phase& phase, const Prior& prior, const neighbors::KnnGraph& graph,
                     const neighbors::Partition& pseudo_labels, const Rows& rows,
                     const Shape& image_shape, const Options& options, Index seed) {
    if (options.start_weight > 0)
        phase.terms.push_back(
            {std::make_shared<PseudoLabelLoss>(prior, pseudo_labels), options.start_weight});
    if (options.neighbour_weight == 0) return;
    phase.terms.push_back(
        {std::make_shared<NeighbourConsistencyLoss>(prior), options.neighbour_weight});
    const Index variants = image_shape.empty() ? 1 : 1'000'000;  // a new one for each step
    const auto choose = [&graph, variants, seed](Index step, std::span<const Index> batch,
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
