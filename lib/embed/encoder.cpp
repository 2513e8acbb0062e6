#include "embed/encoder.hpp"

#include "embed/model_folder.hpp"
#include "embed/session.hpp"
#include "math/record.hpp"
#include "table/table.hpp"

namespace latent::embed {

void Encoder::identify(const ModelFolder& folder, const std::string& settings) {
    const Record parts{{{"weights", folder.weights_digest()}, {"settings", settings}}, {}};
    identity = encoder_identity(folder.name(), parts.checksum());
}

std::unique_ptr<Encoder> load_encoder(const std::string& path, const EncoderOptions& options,
                                      Progress& progress) {
    // Room for any model that was exported for one size of batch, or of text.
    constexpr Index most_input_values = 1 << 28;
    const ModelFolder folder(path);
    auto session = std::make_unique<Session>(folder.graph());
    Strings inputs;
    std::vector<std::size_t> ranks;
    for (const Tensor& input : session->inputs) {
        inputs.push_back(fmt::format("{} ({})", input.name, input.describe_shape()));
        ranks.push_back(input.shape.size());
        double values = 1;
        for (const Index extent : input.shape)
            values *= static_cast<double>(std::max<Index>(extent, 1));
        if (values > most_input_values)
            throw Error("{}: its input {} is too large; export it with a smaller batch",
                        folder.graph().string(), inputs.back());
    }
    const bool images = ranks == std::vector<std::size_t>{4};
    if (!images && std::ranges::count(ranks, 2) < std::ssize(ranks)) {
        throw Error("{} takes {}, not just tokens or just images; export one encoder by itself",
                    folder.graph().string(), join(inputs, ", "));
    }
    if (options.tensor.empty() && session->outputs == Strings{"logits"})
        progress.warn(
            "the model gives only a classifier's logits; for features, export it without its head");
    auto encoder = (images ? image_encoder : text_encoder)(folder, std::move(session), options);
    progress.note(fmt::format("encoder {}: {}", encoder->identity, encoder->description));
    return encoder;
}

}  // namespace latent::embed
