#include "embed/encoder.hpp"
#include "embed/image_processor.hpp"
#include "embed/readout.hpp"
#include "embed/session.hpp"
#include "formats/read/image/image.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::embed {
namespace {

ImageProcessor read_processor(const ModelFolder& folder) {
    std::optional<ImageProcessor> processor;
    folder.read("preprocessor_config.json", [&](const Json& config) { processor.emplace(config); });
    return *processor;
}

/// The pooler of a ViT is a layer that most checkpoints lack, so that it has random weights. It is
/// trusted only in a model that is known to be of another kind.
Strings pooled_image_outputs(const ModelFolder& folder) {
    Strings names{"image_embeds", "sentence_embedding"};
    folder.read_if_present("config.json", [&](const Json& config) {
        const auto type = value_or<std::string>(config, "model_type", "vit");
        if (type != "vit" && type != "deit") names.emplace_back("pooler_output");
    });
    return names;
}

class ImageEncoder : public Encoder {
public:
    ImageEncoder(const ModelFolder& folder, std::unique_ptr<Session> session,
                 const EncoderOptions& options)
        : session_(std::move(session)),
          processor_(read_processor(folder)),
          readout_(session_->outputs, pooled_image_outputs(folder), options),
          batch_rows_(session_->inputs[0].fixed(0).value_or(1)) {
        readout_.pooling = options.pooling.value_or(Pooling::first);
        const Tensor& input = session_->inputs[0];
        const auto size = processor_.size();
        const auto fits = [&](std::size_t axis, Index extent) {
            return input.fixed(axis).value_or(extent) == extent;
        };
        const std::string prepared =
            size ? describe({3, size->height, size->width}) : "varying size";
        const bool usable = size ? fits(2, size->height) && fits(3, size->width)
                                 : !input.fixed(2) && !input.fixed(3) && batch_rows_ == 1;
        if (!usable || !fits(1, 3) || input.type != Type::float32) {
            throw Error(
                "{} takes {} of {}, but preprocessor_config.json gives float32 images of {}; "
                "export it for those",
                folder.graph().string(), name_of(input.type), input.describe_shape(), prepared);
        }
        identify(folder, processor_.definition() + readout_.tensor + name_of(readout_.pooling));
        description = fmt::format("images of {}; {}", prepared, readout_.tensor);
    }

    bool takes_images() const override { return true; }

    void embed(Index count, Items items, Sink put) override {
        parallel_queue(divide_up(count, batch_rows_), [&](Index b) {
            const IndexRange rows{b * batch_rows_, std::min(batch_rows_, count - b * batch_rows_)};
            const Array output = session_->run({batch_of(rows, items)}, readout_.tensor);
            for (Index i = 0; i < rows.count; ++i) put(rows.first + i, readout_(output, i));
        });
    }

private:
    /// A batch of fixed size is filled with copies of its last image.  → [rows × 3 × H × W]
    Array batch_of(IndexRange rows, Items items) const {
        Array batch;
        Array image;
        for (Index i = 0; i < batch_rows_; ++i) {
            if (i < rows.count) {
                const std::string path = items(rows.first + i);
                image = within(path, [&] { return processor_(formats::read_image(path, true)); });
            }
            if (i == 0)
                batch = Array(Type::float32, {batch_rows_, 3, image.shape()[1], image.shape()[2]});
            std::ranges::copy(image.as<float>(), batch.matrix<float>().row(i).begin());
        }
        return batch;
    }

    std::unique_ptr<Session> session_;
    ImageProcessor processor_;
    Readout readout_;
    Index batch_rows_;  ///< one image has enough patches for fast matrix products
};

}  // namespace

std::unique_ptr<Encoder> image_encoder(const ModelFolder& folder, std::unique_ptr<Session> session,
                                       const EncoderOptions& options) {
    return std::make_unique<ImageEncoder>(folder, std::move(session), options);
}

}  // namespace latent::embed
