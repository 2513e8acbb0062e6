#include "vae/posterior.hpp"

#include <cmath>

namespace latent::vae {
namespace {

constexpr float log_variance_limit = 20;

class GaussianGroup : public Group {
public:
    explicit GaussianGroup(Index size) : size_(size) {}

    Index size() const override { return size_; }
    Index outputs() const override { return 2 * size_; }

    // log v = s / √(1 + (s/limit)²), which unlike a clamp always has a gradient; z = m + √v·ε
    void forward(std::span<const float> head, Random& noise, Codes& codes, Index row,
                 Index first) const override {
        const auto sample = codes.sample.row(row).subspan(first, size_);
        noise.fill_normal(sample);
        for (Index j = 0; j < size_; ++j) {
            const float s = head[size_ + j];
            const float log_variance =
                s / std::sqrt(1 + s * s / (log_variance_limit * log_variance_limit));
            codes.mean(row, first + j) = head[j];
            codes.log_variance(row, first + j) = log_variance;
            sample[j] = head[j] + std::exp(log_variance / 2) * sample[j];
        }
    }

    void backward(const Codes& codes, const Codes& gradients, Index row, Index first,
                  std::span<float> head_gradient) const override {
        for (Index j = 0; j < size_; ++j) {
            const Index unit = first + j;
            const float by_sample = gradients.sample(row, unit);
            const float by_log_variance =
                gradients.log_variance(row, unit) +
                by_sample * (codes.sample(row, unit) - codes.mean(row, unit)) / 2;
            const float reach = codes.log_variance(row, unit) / log_variance_limit;
            const float room = std::max(1 - reach * reach, 0.F);
            head_gradient[j] = gradients.mean(row, unit) + by_sample;
            head_gradient[size_ + j] = by_log_variance * room * std::sqrt(room);
        }
    }

private:
    Index size_;
};

}  // namespace

void Codes::reshape(Index rows, Index units) {
    for (auto* matrix : {&mean, &log_variance, &sample}) matrix->reshape(rows, units);
}

std::shared_ptr<const Group> gaussian_group(Index size) {
    return std::make_shared<GaussianGroup>(size);
}

float output_for_log_variance(float log_variance) {
    const float reach = std::clamp(log_variance / log_variance_limit, -0.95F, 0.95F);
    return log_variance_limit * reach / std::sqrt(1 - reach * reach);
}

Posterior::Posterior(std::vector<std::shared_ptr<const Group>> groups)
    : groups_(std::move(groups)) {
    for (const auto& group : groups_) {
        units_ += group->size();
        outputs_ += group->outputs();
    }
}

void Posterior::forward(std::span<const float> head, Random noise, Codes& codes, Index row) const {
    Index first = 0;
    for (const auto& group : groups_) {
        group->forward(head, noise, codes, row, first);
        head = head.subspan(group->outputs());
        first += group->size();
    }
}

void Posterior::backward(const Codes& codes, const Codes& gradients, Index row,
                         std::span<float> head_gradient) const {
    Index first = 0;
    for (const auto& group : groups_) {
        group->backward(codes, gradients, row, first, head_gradient);
        head_gradient = head_gradient.subspan(group->outputs());
        first += group->size();
    }
}

float standard_kl(float mean, float log_variance) {
    return (mean * mean + std::exp(log_variance) - 1 - log_variance) / 2;
}

}  // namespace latent::vae
