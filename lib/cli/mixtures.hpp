#pragma once

#include "cli/runtime/context.hpp"
#include "cli/transform_option.hpp"
#include "gmm/fit.hpp"

/// The options of gmm-fit. In a list of candidates, "auto" is the empty list.
namespace latent::cli {

template <class T>
struct CandidateList {
    std::vector<T> values;  ///< ascending
    std::string text;
};

/// 3, or 1..9, or 2,4,8, or a combination of these.
void parse(std::string_view text, const Range& range, CandidateList<Index>& list);
void parse(std::string_view text, const Range& range, CandidateList<gmm::Covariance>& list);
Strings choices(const CandidateList<gmm::Covariance>& list);

/// auto, none or a number of clusters. It is empty until the user or the tool has chosen.
struct MergeOption {
    gmm::MergeOptions value;
    std::string text;
};
void parse(std::string_view text, const Range& range, MergeOption& merge);

/// Reads the columns that --weights and --known name, if any, and sets them aside in `input`.
gmm::Supervision take_supervision(store::Document& input, const std::string& weights,
                                  const std::string& known, const std::optional<gmm::Model>& from,
                                  Progress& progress);

}  // namespace latent::cli
