#pragma once

#include "math/record.hpp"
#include "report/report.hpp"

/// A gmm stage, as a person would want to read it. Every key starts with `prefix`.
namespace latent {

/// Two lines for each column, with an item for each component.
void add_components(const Record& stage, const std::string& prefix, Report& report);

/// If there were several: the best few, and the criterion with a line for each covariance model.
void add_candidates(const Record& stage, const std::string& prefix, Report& report);

}  // namespace latent
