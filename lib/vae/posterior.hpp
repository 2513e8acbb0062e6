#pragma once

#include <vector>

#include "density/latent_spec.hpp"
#include "math/matrix.hpp"
#include "math/random.hpp"

namespace latent::vae {

/// q(z|x) for a batch of rows, and a draw from it; or a gradient with respect to those.  [B×J]
struct Codes {
    void reshape(Index rows, Index units) {
        for (auto* matrix : {&mean, &log_variance, &sample}) matrix->reshape(rows, units);
    }

    Matrix<float> mean;
    Matrix<float> log_variance;
    Matrix<float> sample;
};

/// The encoder's output that gives `log_variance`, or the nearest that does not saturate.
float output_for_log_variance(float log_variance);

/// q(z|x) and the reparameterisation trick. The encoder's outputs are a mean for each normal unit
/// or a logit for each category, and then for each normal unit its log-variance before that is
/// squashed into (−20, 20). A categorical variable has a Concrete, or Gumbel-softmax, sample
/// (Maddison and others, 2017).
class Posterior {
public:
    explicit Posterior(density::LatentSpec latents);

    const density::LatentSpec& latent_spec() const { return latent_spec_; }
    Index units() const { return latent_spec_.units(); }
    Index outputs() const { return units() + std::ssize(normal_units_); }
    /// In the order of their log-variances among the outputs.
    const std::vector<Index>& normal_units() const { return normal_units_; }

    /// From the encoder's output for one row to that row of `codes`. Unless `sampled`, the sample
    /// of a normal unit is its mean.
    void forward(std::span<const float> encoded, Random noise, Codes& codes, Index row,
                 bool sampled = true) const;
    void backward(const Codes& codes, const Codes& gradients, Index row,
                  std::span<float> by_encoded) const;

    /// Makes each Concrete sample one-hot, which is an exact categorical sample.
    void make_one_hot(std::span<float> sample) const;

private:
    density::LatentSpec latent_spec_;
    std::vector<Index> normal_units_;
    std::vector<density::LatentSpec::Variable> categoricals_;
};

}  // namespace latent::vae
