#pragma once

#include "store/document.hpp"

namespace latent::synth {

struct BlobOptions {
    Index rows = 1000;
    Index columns = 2;
    Index clusters = 3;
    double separation = 8;          ///< between the two nearest centres, in standard deviations
    std::vector<double> weights{};  ///< the clusters' relative sizes; equal if empty
    Type type = Type::float32;
    Index seed = 0;
};

/// Rows from spherical Gaussians of variance 1, labelled with their cluster.
class Blobs {
public:
    explicit Blobs(BlobOptions options);

    /// A row depends on its number and the options, not on how many rows there are.
    store::Document block(Index first, Index count) const;

private:
    BlobOptions options_;
    Matrix<double> centres_;  // [D×K]
};

/// White shapes on black, with their five factors in /rows.
struct Sprites {
    /// All combinations of the factors.
    static Index combinations();

    /// Without a `seed`, row i is combination i. With one, it is drawn from the seed and i.
    store::Document block(Index first, Index count) const;

    Index size = 32;  ///< pixels along a side
    std::optional<Index> seed{};
};

}  // namespace latent::synth
