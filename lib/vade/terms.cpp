#include "vade/terms.hpp"

#include "image/augmentation.hpp"
#include "math/eigen.hpp"
#include "math/softmax.hpp"

namespace latent::vade {
namespace {

/// The cross-entropy from each row's soft label to the γ of its counterpart in one of the batches:
/// of itself in the first, or of its partner in the second. As a proper scoring rule, it makes γ
/// as sure as the labels are, and no surer.
class PseudoLabelLoss : public vae::MixtureTerm {
public:
    PseudoLabelLoss(const vae::LearntPrior& mixture, const SoftLabels& labels, Index batch)
        : vae::MixtureTerm(mixture), labels_(labels), batch_(batch) {}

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

void add_graph_terms(vae::Phase& phase, const vae::LearntPrior& prior, const Start& start,
                     const Rows& rows, const Options& options, Index seed) {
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
