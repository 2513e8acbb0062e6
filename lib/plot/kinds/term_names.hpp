#pragma once

#include "base/error.hpp"
#include "base/text.hpp"

namespace latent::plot {

/// The key of a term as a reader would have it: "dimension_kl" gives "dimension-wise KL".
inline std::string term_title(std::string key) {
    for (const auto& [from, to] : {std::pair("elbo", "ELBO"),
                                   {"kl", "KL"},
                                   {"mmd", "MMD"},
                                   {"log_n", "ceiling, log N"},
                                   {"log_likelihood", "log-likelihood"},
                                   {"within_", "within-"},
                                   {"dimension_", "dimension-wise "},
                                   {"/", " of "},
                                   {"_", " "}})
        key = replace_all(key, from, to);
    return key;
}

inline void require_terms(const Strings& chosen, const Strings& known) {
    for (const auto& term : chosen) {
        if (!position(known, term))
            throw Error("there is no term {}; --terms can be {}", in_quotes(term),
                        join(known, ", "));
    }
}

}  // namespace latent::plot
