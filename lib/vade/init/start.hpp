#pragma once

#include "base/progress.hpp"
#include "neighbors/knn_graph.hpp"
#include "vade/init/levels.hpp"
#include "vae/preprocessing.hpp"

/// The clusters that the networks are trained to give. Training smooths them but does not leave
/// them, so they decide the result.
namespace latent::vade {

struct StartOptions {
    Index clusters;  ///< 0 to choose their number
    double resolution;
    Shape image_shape;  ///< empty unless the rows may be treated as images
    Index seed;
    bool graph_only = false;  ///< if the clusters are known
};

struct Start {
    void serialize(auto& archive) { archive(levels, graph, image_shape); }

    Levels levels;
    neighbors::Graph graph;  ///< A copy of a row has the edges of the original.
    Shape image_shape;       ///< empty unless HOG features suit the images better than pixels
};

/// Copies of a row count once.
Start find_start(const vae::Preprocessing& steps, const Rows& rows, const StartOptions& options,
                 Progress& progress);

}  // namespace latent::vade
