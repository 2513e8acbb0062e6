#pragma once

#include <array>

#include "neighbors/partition.hpp"
#include "vade/options.hpp"
#include "vade/prior.hpp"
#include "vae/train/trainer.hpp"

/// Where the default recipe and the paper's differ.
namespace latent::vade {

/// Enough epochs for that many steps, and at least 10.
Index epochs_for(Index steps, Index rows, Index batch_size);

/// The published architecture, batch size, learning rate and epochs, for what is not set.
Options with_paper_defaults(Options options, Index rows);

/// The learning rate decays by 0.9 every ten epochs, down to a tenth.
void use_paper_schedule(vae::Phase& phase);

/// Adds the pseudo-label and neighbour-consistency losses. A row's partner is a neighbour in
/// `graph`, which must outlive the phase. For an image it may be the row itself, and is augmented.
void add_graph_terms(vae::Phase& phase, const Prior& prior, const neighbors::KnnGraph& graph,
                     const neighbors::Partition& pseudo_labels, const Rows& rows,
                     const Shape& image_shape, const Options& options, Index seed);

/// The names of those two losses in the trace.
inline constexpr std::array graph_term_names{"start", "neighbours"};

}  // namespace latent::vade
