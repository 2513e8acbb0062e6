#pragma once

#include "neighbors/partition.hpp"
#include "vade/options.hpp"
#include "vae/train/train.hpp"

namespace latent::vade {

/// What all restarts share. The options are resolved.
struct Problem {
    Rows rows;
    Rows sample;  ///< on which the mixture is initialised, and trained by the default recipe
    std::vector<Index> sampled_rows;  ///< its rows' numbers in the table
    Shape image_shape;                ///< empty unless the rows are treated as images
    Options options;
    vae::TrainOptions pretraining;
    WarmStart start;
    bool untrained;  ///< if `start` is, each restart initialises its weights
};

/// What restarts are ranked by.
struct Score {
    void serialize(auto& archive) { archive(restart, elbo, clusters, graph); }

    Index restart = 0;  ///< from 1
    double elbo = 0;
    neighbors::Partition clusters{};             ///< of the sample
    std::optional<neighbors::KnnGraph> graph{};  ///< the default recipe's
};

struct Run {
    vae::Model model;
    Score score;
    gmm::Mixture mixture{};
    std::optional<vae::Trace> pretraining{};
    vae::Trace trace{};
    double kl = 0;
    Index reseeded = 0;
    Index training_rows = 0;
    HeldOutRows held_out{};
};

/// The learning rate decays by 0.9 every ten epochs, down to a tenth.
void use_paper_schedule(vae::Phase& phase);

/// One restart: pre-trains, initialises the mixture, and trains networks and mixture together.
Run train(const Problem& problem, Index restart, Progress& progress);

Record save_stage(const Run& run, const Options& options);

}  // namespace latent::vade
