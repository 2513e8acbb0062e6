#pragma once

#include "cli/value.hpp"
#include "gmm/covariance.hpp"

/// The option values that list candidate mixtures. "auto" is the empty list.
namespace latent::cli {

/// 3, or 1..9, or 2,4,8, or a blend of these.
struct ComponentList {
    std::vector<Index> values;  ///< ascending
    std::string text = "auto";
};

void parse(std::string_view text, const Range& range, ComponentList& list);
inline std::string show(const ComponentList& list) {
    return list.text;
}

struct CovarianceList {
    std::vector<gmm::Covariance> values;  ///< the simplest first
    std::string text;
};

void parse(std::string_view text, const Range& range, CovarianceList& list);
inline std::string show(const CovarianceList& list) {
    return list.text;
}
Strings choices(const CovarianceList& list);

}  // namespace latent::cli
