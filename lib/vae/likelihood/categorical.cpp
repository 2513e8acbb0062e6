#include "vae/likelihood/categorical.hpp"

#include <cmath>

#include "math/softmax.hpp"
#include "table/categories.hpp"

namespace latent::vae {
namespace {

class Categorical : public Likelihood {
public:
    explicit Categorical(const std::vector<Index>& levels)
        : Likelihood(identity_scaling(std::ssize(levels), most_levels), ColumnType::categorical) {
        outputs.count = 0;
        for (const Index count : levels) {
            logits_.push_back({outputs.count, count});
            outputs.count += count;
        }
    }

    void start_from(const Encoding& encoding, const Matrix<double>& sample) {
        // A row of each level, so that none is impossible.
        initial_outputs.assign(outputs.count, 1);
        for (auto logits = logits_.begin(); const Index j : encoding.categorical_columns()) {
            for (Index i = 0; i < sample.rows(); ++i) {
                if (!std::isnan(sample(i, j)))
                    ++initial_outputs[logits->first + encoding.columns[j].level_of(sample(i, j))];
            }
            ++logits;
        }
        for (float& count : initial_outputs) count = std::log(count);
    }

    /// Without noise it gives the most probable level.
    void generate(const nn::Parameters& /*parameters*/, std::span<const float> decoded,
                  Random* noise, std::span<float> row) const override {
        for (Index j = 0; j < width(); ++j) {
            const auto logits = decoded.subspan(logits_[j].first, logits_[j].count);
            const auto largest = std::ranges::max_element(logits);
            thread_local std::vector<double> weights;
            weights.clear();
            for (const float logit : logits) weights.push_back(std::exp(logit - *largest));
            row[j] =
                static_cast<float>(noise ? noise->weighted(weights) : largest - logits.begin());
        }
    }

private:
    // log Σ exp(l) − l[x]; its gradient is softmax(l) − one-hot(x).
    float run_loss(const nn::Parameters& /*parameters*/, const ObservedRun& run) const override {
        thread_local std::vector<float> probabilities;
        float total = 0;
        for (Index j = run.first; const float target : run.targets) {
            const auto [start, count] = logits_[j++];
            const float* logits = run.outputs + (start - run.first);
            const auto level = static_cast<Index>(target);
            probabilities.assign(logits, logits + count);
            total += softmax(probabilities) - logits[level];
            if (!run.gradient.by_outputs) continue;
            probabilities[level] -= 1;
            std::ranges::transform(probabilities, run.gradient.by_outputs + (start - run.first),
                                   [&](float error) { return run.gradient.weight * error; });
        }
        return total;
    }

    std::vector<IndexRange> logits_;  // of each column, among its outputs
};

}  // namespace

std::shared_ptr<Likelihood> categorical_likelihood(const Encoding& encoding,
                                                   const Matrix<double>& sample) {
    const auto likelihood = std::make_shared<Categorical>(encoding.levels());
    likelihood->start_from(encoding, sample);
    return likelihood;
}

}  // namespace latent::vae
