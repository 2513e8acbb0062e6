#pragma once

#include <cstdint>

#include "nn/gradient.hpp"

namespace latent::nn {

/// Adam (Kingma and Ba, 2015) with adaptive gradient clipping: a gradient whose norm is far above
/// those of recent steps is scaled down, so that one outlying batch neither displaces the weights
/// nor stalls them by inflating the second moment.
///
/// A step is bound by memory, so at bfloat16 precision the two moments of a weight are packed into
/// one word. The second changes by less than its last bit in a step, so its rounding is dithered,
/// which leaves it without bias.
class Adam {
public:
    static constexpr double first_decay = 0.9;
    static constexpr double second_decay = 0.999;

    /// One step, as the kernel sees it.
    struct Update {
        float* weights;
        float* first;
        float* second;  ///< null if the moments are packed
        float first_gain;
        float second_gain;
        float rate;
        float squared_epsilon;
        std::uint32_t dither;
    };

    Adam(const Parameters& parameters, Precision precision);

    /// False, with nothing changed, if the gradient is not finite.
    [[nodiscard]] bool step(Parameters& parameters, const Gradient& gradient, double learning_rate,
                            double epsilon = 1e-8);

    Record save() const;
    void restore(const Record& state);

private:
    /// Keeps a weight and its moments out of the same cache set.
    static constexpr Index stagger = 21 * floats_per_cache_line;
    Index start(Index moment) const { return stagger + moment * (round_up(size_, 1024) + stagger); }

    Index size_;
    bool packed_;
    Buffer<float> moments_;
    Index steps_ = 0;
    double mean_norm_ = 0;
};

}  // namespace latent::nn
