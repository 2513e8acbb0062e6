#pragma once

#include "neighbors/partition.hpp"
#include "vade/options.hpp"
#include "vade/prior.hpp"
#include "vae/train/trainer.hpp"

/// What the two recipes add to a phase that trains on the ELBO.
namespace latent::vade {

/// Fills in the published architecture, batch size and epochs.
void choose_as_published(Options& options, Index rows);

/// The published learning rate, which falls by a tenth every ten epochs, down to a tenth.
void schedule_as_published(vae::Phase& phase);

/// Holds each of `rows` to its cluster in `start`, and to the cluster of a partner. That is the row
/// itself or a neighbour in `graph`, which must outlive the phase; an image is warped a little.
void add_graph_terms(vae::Phase& phase, const Prior& prior, const neighbors::KnnGraph& graph,
                     const neighbors::Partition& start, const Rows& rows, const Shape& image_shape,
                     const Options& options, Index seed);

}  // namespace latent::vade
