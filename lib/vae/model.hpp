#pragma once

#include "nn/network.hpp"
#include "vae/likelihood/likelihood.hpp"
#include "vae/posterior.hpp"

namespace latent::vae {

struct Architecture {
    density::LatentSpec latents;
    std::vector<Index> hidden;  ///< the encoder's widths; the decoder mirrors them
};

std::vector<Index> layer_widths(Index input, std::vector<Index> hidden, Index output);

/// An encoder, a decoder and a likelihood. The prior belongs to the terms of the loss.
struct Model {
    /// All parameters start at zero.
    Model(Schema table_schema, Scaling scaling, std::unique_ptr<Likelihood> noise_model,
          Architecture shape);

    void initialise(const Summary& summary, Index seed);

    /// Refuses rows that it cannot take. The block starts at row `first` of its table.
    void check(const Array& block, Index first) const;
    void check(const RowSource& rows) const;

    /// As a stage, whose `kind` tells its prior.
    Record save(const std::string& kind = "vae") const;
    static Model load(const Record& record);

    Schema schema;
    Scaling input_scaling;
    std::unique_ptr<Likelihood> likelihood;
    Architecture architecture;
    Posterior posterior;
    nn::Parameters parameters;
    nn::Network encoder;
    nn::Network decoder;
    /// How many of the flat parameters are these; terms of the loss add theirs after them.
    Index own_parameters = 0;
};

}  // namespace latent::vae
