#pragma once

#include "zsl/shared/encoding.hpp"

namespace latent::zsl {

struct Detection {
    bool shared;
    std::optional<SharedEncoding> encoding{};  ///< of the labelled rows, if it passed their test
};

/// Whether the descriptions are taken to lie in the rows' own space: if the same encoder made both,
/// if the labelled rows bear it out, or if there are too few to tell. Without any, it is an Error
/// if they cannot.
Detection detect_shared_space(const Examples& examples, const Prior& prior, const Options& options);

}  // namespace latent::zsl
