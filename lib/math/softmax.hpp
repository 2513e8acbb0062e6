#pragma once

#include <span>

namespace latent {

/// Replaces logits by probabilities, and returns their log-sum-exp.
float softmax(std::span<float> values);

}  // namespace latent
