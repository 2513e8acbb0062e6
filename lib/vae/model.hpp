#pragma once

#include <optional>

#include "vae/decoder.hpp"
#include "vae/posterior.hpp"

namespace latent::vae {

/// The networks of a variational autoencoder (Kingma and Welling, 2014), and their parameters. The
/// prior is a term of the loss. Without a decoder it can be trained on terms that need only the
/// codes, but not saved.
struct Model {
    /// An encoder with these layers, and no decoder. The weights start at zero.
    Model(Schema table_schema, Scaling scaling, Posterior latents, const Strings& encoder_layers);
    /// Gives the schema the column types of the likelihoods, too.
    void add_decoder(const Strings& layers, Likelihoods likelihoods);

    /// With multilayer perceptrons: the decoder mirrors the encoder's `hidden` widths. Without
    /// `likelihoods` there is no decoder.
    static Model dense(Schema table_schema, Scaling scaling, const density::LatentSpec& latents,
                       std::vector<Index> hidden, Likelihoods likelihoods);

    void initialise(const Summary& summary, Index seed);

    /// Sets some `rows` of `batch` for training, from row `first` of `block` on.
    void read(const Array& block, Index first, Minibatch& batch, IndexRange rows) const;

    /// Refuses rows that it cannot take. The block starts at row `first` of its table.
    void check(const Array& block, Index first) const;
    void check(const RowSource& rows) const {
        for_each_own_block(rows, [&](Index first, const Array& block) { check(block, first); });
    }

    /// As a stage, whose `kind` tells its prior. A file holds one likelihood.
    Record save(const std::string& kind = "vae") const;
    static Model load(const Record& record);

    Schema schema;
    Scaling input_scaling;
    Posterior posterior;
    nn::Parameters parameters;
    nn::Sequential encoder;
    std::optional<Decoder> decoder;
    /// How many of the flat parameters are the networks'. Terms add theirs after them.
    Index network_parameters;
};

}  // namespace latent::vae
