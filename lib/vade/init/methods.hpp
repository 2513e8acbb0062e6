#pragma once

#include "vade/init/candidate.hpp"
#include "vade/init/space.hpp"

/// Clustering methods of different kinds, each run on the same few resamples, and measured.
namespace latent::vade {

constexpr Index max_clusters = 1000;

/// With that many clusters: agglomeration in the graph; smoothed k-means in many dimensions, and
/// Genie in few; and a Gaussian mixture, if the space has a table for it.
std::vector<Candidate> candidates_with(const Space& space, Index clusters, Index seed);

/// With any number: Louvain's at many resolutions, and in few dimensions Genie's.
std::vector<Candidate> graph_candidates(const Space& space, Index seed);

struct MergedMixture {
    neighbors::Partition clusters;  ///< from a fit to all rows
    Candidate candidate;
};

/// A mixture whose components are merged unless a valley separates them; none if no fit succeeds.
std::optional<MergedMixture> merged_mixture(const Space& space, Index seed);

/// Whether such a mixture has more than one cluster.
bool has_valley(const Space& space, Index seed);

}  // namespace latent::vade
