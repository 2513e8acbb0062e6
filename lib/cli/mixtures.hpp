#pragma once

#include "cli/runtime/context.hpp"
#include "gmm/fit.hpp"

/// The options of a fit of mixtures. In a list of candidates, "auto" is the empty list.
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

/// What the columns named by --weights and --known say, if any are. They are set aside in `input`.
gmm::Supervision take_supervision(store::Document& input, const std::string& weights,
                                  const std::string& known, const std::optional<gmm::Model>& from,
                                  Progress& progress);

/// For Context::fit().
Context::Inputs inputs_of(const gmm::Supervision& supervision,
                          const std::optional<gmm::Model>& from);

}  // namespace latent::cli
