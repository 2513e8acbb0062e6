#pragma once

#include "chain/stages/stage.hpp"
#include "report/report.hpp"

/// The lines of latent-info about a stage's clusters.
namespace latent {

/// If the last stage of the model has clusters: their sizes, and the columns of the data that most
/// distinguish each. `descriptions` has one for each stage.
void add_clusters(const store::Document& document, std::span<const chain::Description> descriptions,
                  Report& report);

/// The means and the standard deviations: a line for each column, with an item for each component.
void add_components(const gmm::Mixture& components, const Schema& schema, const std::string& prefix,
                    Report& report);

/// If there were several: the best few, and the criterion with a line for each covariance model.
void add_candidates(const chain::Description& stage, const std::string& prefix, Report& report);

/// If the number of clusters was chosen: those that were considered.
void add_levels(const chain::Description& stage, const std::string& prefix, Report& report);

}  // namespace latent
