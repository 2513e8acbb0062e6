#pragma once

#include <memory>

#include "base/callback.hpp"
#include "base/progress.hpp"
#include "embed/options.hpp"
#include "math/array.hpp"

namespace latent::embed {

class ModelFolder;
class Session;

/// A pretrained network, with the steps before and after it.
class Encoder {
public:
    /// Gives an item by its number: a text, or the path of an image. Any thread may call it.
    using Items = Callback<std::string(Index)>;
    /// Takes the embedding of an item, from any thread.
    using Sink = Callback<void(Index, std::span<const float>)>;

    virtual ~Encoder() = default;

    virtual bool takes_images() const = 0;
    /// Embeds that many items, in any order.
    virtual void embed(Index count, Items items, Sink put) = 0;
    /// Tells what was lost of the items so far.
    virtual void report(Progress& /*progress*/) const {}

    std::string identity;     ///< for Schema::encoder
    std::string description;  ///< how it works, for the log

protected:
    /// Sets the identity, from the weights and all `settings` that change an embedding.
    void identify(const ModelFolder& folder, const std::string& settings);
};

/// Whether it takes texts or images follows from the inputs of its graph.
std::unique_ptr<Encoder> load_encoder(const std::string& path, const EncoderOptions& options,
                                      Progress& progress);

// For load_encoder().
std::unique_ptr<Encoder> text_encoder(const ModelFolder& folder, std::unique_ptr<Session> session,
                                      const EncoderOptions& options);
std::unique_ptr<Encoder> image_encoder(const ModelFolder& folder, std::unique_ptr<Session> session,
                                       const EncoderOptions& options);

}  // namespace latent::embed
