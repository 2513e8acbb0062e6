#pragma once

#include "cli/declare/value.hpp"
#include "preprocess/transform.hpp"

namespace latent::cli {

/// auto, or a Transform. Its text is empty until the user or the tool has chosen.
struct TransformOption {
    std::optional<Transform> value;
    std::string text;
};

inline void parse(std::string_view text, const Range& /*range*/, TransformOption& transform) {
    transform = {Transform::parse(text), std::string(text)};
    if (!transform.value && text != "auto")
        throw UsageError("must be auto, none, log, or arcsinh:C with a positive cofactor C");
}

}  // namespace latent::cli
