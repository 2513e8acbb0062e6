#pragma once

#include <memory>
#include <vector>

#include "math/matrix.hpp"
#include "math/random.hpp"

namespace latent::vae {

/// q(z|x) for a batch of rows, and a draw from it; or a gradient with respect to those.  [B×J]
struct Codes {
    void reshape(Index rows, Index units);

    Matrix<float> mean;
    Matrix<float> log_variance;
    Matrix<float> sample;
};

/// One factor of q(z|x): some latent units of one kind. It works on one row, and on its own
/// `size()` units from unit `first` on.
class Group {
public:
    virtual ~Group() = default;

    virtual Index size() const = 0;
    /// How many of the encoder's outputs it takes.
    virtual Index outputs() const = 0;

    virtual void forward(std::span<const float> head, Random& noise, Codes& codes, Index row,
                         Index first) const = 0;
    virtual void backward(const Codes& codes, const Codes& gradients, Index row, Index first,
                          std::span<float> head_gradient) const = 0;
};

/// N(m, diag v). Its outputs are m, then log v before it is squashed into (−20, 20).
std::shared_ptr<const Group> gaussian_group(Index size);

/// The output that is squashed to `log_variance`, or as near as is reasonable.
float output_for_log_variance(float log_variance);

/// q(z|x) as a list of groups.
class Posterior {
public:
    explicit Posterior(std::vector<std::shared_ptr<const Group>> groups);

    Index units() const { return units_; }
    Index outputs() const { return outputs_; }

    /// From the encoder's output for one row to that row of `codes`.
    void forward(std::span<const float> head, Random noise, Codes& codes, Index row) const;
    void backward(const Codes& codes, const Codes& gradients, Index row,
                  std::span<float> head_gradient) const;

private:
    std::vector<std::shared_ptr<const Group>> groups_;
    Index units_ = 0;
    Index outputs_ = 0;
};

/// KL(N(m, v) ‖ N(0, 1)) for one unit.
float standard_kl(float mean, float log_variance);

}  // namespace latent::vae
