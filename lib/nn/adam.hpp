#pragma once

#include "nn/gradient.hpp"

namespace latent::nn {

/// Kingma and Ba's optimiser, after clipping: a gradient that is many times longer than those of
/// recent steps is shortened, so that one wild batch neither throws the weights nor stalls them by
/// inflating the second moment.
class Adam {
public:
    static constexpr double first_decay = 0.9;
    static constexpr double second_decay = 0.999;

    explicit Adam(const Parameters& parameters);

    /// False, with nothing changed, if the gradient is not finite.
    [[nodiscard]] bool step(Parameters& parameters, const Gradient& gradient, double learning_rate,
                            double epsilon = 1e-8);

    Record save() const;
    void restore(const Record& state);

private:
    std::span<float> moment(Index which);

    Index size_;
    Buffer<float> moments_;
    Index steps_ = 0;
    double usual_norm_ = 0;
};

}  // namespace latent::nn
