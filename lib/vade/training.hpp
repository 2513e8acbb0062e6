#pragma once

#include "vade/init/levels.hpp"
#include "vade/problem.hpp"

namespace latent::vade {

struct Run {
    /// What restarts are ranked by.
    double merit() const { return from_levels ? levels.best().information : elbo; }

    vae::Model model;
    Index restart;  ///< from 1
    Levels levels{};
    bool from_levels = false;  ///< the default recipe found its clusters, or took stored ones
    bool by_hog = false;
    gmm::Mixture mixture{};
    neighbors::Partition clusters{};  ///< of the sample
    std::optional<double> normalised_cut{};
    std::optional<vae::Trace> pretraining{};
    vae::Trace trace{};
    double elbo = 0;
    double kl = 0;
    Index reseeded = 0;
    Index training_rows = 0;
    HeldOutRows held_out{};
};

/// The learning rate decays by 0.9 every ten epochs, down to a tenth.
void use_paper_schedule(vae::Phase& phase);

/// One restart: pre-trains, initialises the mixture, and trains networks and mixture together.
Run train(const Problem& problem, Index restart, Progress& progress);

}  // namespace latent::vade
