#include "vae/model.hpp"

#include <cmath>

#include "table/views.hpp"
#include "vae/likelihood/categorical.hpp"

namespace latent::vae {
namespace {

density::LatentSpec load_latent_spec(const Record& record) {
    const auto groups = record.values.contains("groups") ? record.text("groups")
                                                         : std::to_string(record.integer("latent"));
    auto latents = within("attribute groups", [&] { return density::LatentSpec::parse(groups); });
    if (latents.units() != record.integer("latent"))
        throw Error("attributes groups and latent disagree");
    return latents;
}

}  // namespace

Model::Model(Preprocessing steps, Posterior latents, const Strings& encoder_layers)
    : preprocessing(std::move(steps)),
      posterior(std::move(latents)),
      encoder(parameters, "encoder", preprocessing.width(), encoder_layers),
      network_parameters(std::ssize(parameters.values())) {
    if (encoder.head().outputs() != posterior.outputs())
        throw Error("the encoder has {}, but its latents need {}",
                    counted(encoder.head().outputs(), "output"), posterior.outputs());
}

void Model::add_decoder(const Strings& layers, Likelihoods likelihoods) {
    decoder.emplace(parameters, posterior.units(), covariates().trained_terms, layers,
                    std::move(likelihoods));
    network_parameters = std::ssize(parameters.values());
    const ColumnType type = decoder->likelihoods[0]->type;
    if (type == ColumnType::binary || type == ColumnType::count)
        preprocessing.schema.types.assign(schema().width(), type);
}

Model Model::dense(Preprocessing steps, const density::LatentSpec& latents,
                   std::vector<Index> hidden, Likelihoods likelihoods) {
    const Posterior posterior(latents);
    Model model(std::move(steps), posterior, nn::mlp_layers(hidden, posterior.outputs()));
    Index outputs = 0;
    for (const auto& likelihood : likelihoods) outputs += likelihood->outputs.count;
    std::ranges::reverse(hidden);
    if (outputs > 0) model.add_decoder(nn::mlp_layers(hidden, outputs), std::move(likelihoods));
    return model;
}

Model Model::convolutional(Preprocessing steps, const density::LatentSpec& latents,
                           std::span<const Index> channels, std::span<const Index> hidden,
                           Likelihoods likelihoods) {
    const Shape& shape = steps.schema.image_shape;
    const nn::ImageShape image{shape.at(0), shape.at(1), shape.at(2)};
    const Posterior posterior(latents);
    Model model(std::move(steps), posterior,
                nn::conv_encoder_layers(image, channels, hidden, posterior.outputs()));
    model.add_decoder(nn::conv_decoder_layers(image, channels, hidden), std::move(likelihoods));
    return model;
}

void Model::initialise(Index seed) {
    encoder.initialise(parameters, Random(seed, "encoder"));
    decoder.value().network.initialise(parameters, Random(seed, "decoder"));
    const auto bias = decoder->network.output_bias(parameters);
    for (const auto& each : decoder->likelihoods)
        std::ranges::copy(each->initial_outputs, &bias[each->outputs.first]);
}

Minibatch::Widths Model::widths() const {
    return {preprocessing.width(), decoder ? decoder->target_width() : 0,
            std::ssize(covariates().terms)};
}

void Model::read_targets(const Array& block, Index first, Minibatch& batch, IndexRange rows,
                         bool training) const {
    const auto log_jacobians =
        std::span(batch.log_jacobians).subspan(rows.first, training ? 0 : rows.count);
    std::ranges::fill(log_jacobians, 0);
    const auto targets = batch.targets.row_range(rows.first, rows.count);
    const Scaling& scaling = decoder.value().target_scaling;
    const Encoding& encoding = preprocessing.encoding;
    const bool may_be_missing = block.type() >= Type::float32 || !encoding.is_identity();
    if (encoding.is_identity())
        scaling.apply(block, first, targets, training);
    else
        scaling.apply(encoding.encode(block.row_range(first, rows.count), log_jacobians), 0,
                      targets, training);
    const Matrix<float> design = preprocessing.sparse_design(block, {first, rows.count});
    for (Index i = 0, at = rows.first; i < rows.count; ++i, ++at) {
        batch.size_factors[at] =
            is_of_counts() ? preprocessing.scaling.library_size.size_factor(targets.row(i)) : 1;
        batch.mask[at] = may_be_missing ? zero_missing(targets.row(i)) : std::vector<Index>();
        covariates().expand(design.row(i), batch.design.row(at));
    }

    const Likelihood& numeric = *decoder->likelihoods[0];
    if (training || numeric.type != ColumnType::continuous) return;
    double complete = 0;
    for (const double scale : numeric.scaling.scale) complete -= std::log(scale);
    for (Index i = 0; i < rows.count; ++i) {
        log_jacobians[i] += complete;
        for (const Index j : batch.mask[rows.first + i])
            log_jacobians[i] += std::log(scaling.scale[j]);
    }
}

void Model::check(const Array& block, Index first) const {
    const Array values = with_columns(rows_of(block), first_indices(schema().width()))->all();
    refuse_infinity(values, first, schema());
    for (const auto& likelihood : decoder.value().likelihoods)
        likelihood->check(values, first, schema());
}

Record Model::save(const std::string& kind) const {
    Record record{{{"kind", kind},
                   {"likelihood", family->name},
                   {"latent", posterior.units()},
                   {"groups", posterior.latent_spec().text()}},
                  {{"hidden", Array::of(encoder.hidden_widths())},
                   {"encoder/layers", Array::of(encoder.descriptions())},
                   {"decoder/layers", Array::of(decoder.value().network.descriptions())}}};
    preprocessing.save(record);
    if (const Likelihood& numeric = *decoder->likelihoods[0];
        numeric.type != ColumnType::categorical) {
        record.put("target_scaling", numeric.scaling.save());
        numeric.save(record);
    }
    if (decoder->offsets.rows() > 0)
        record.arrays["decoder/offsets"] = Array::of(decoder->offsets.view());
    if (binarizes) record.values["binarize"] = record.values["binary"] = Index{1};
    Support::save(support, record);
    parameters.save(record);
    return record;
}

Model Model::load(const Record& record) {
    const auto layers = [&](const char* name) {
        return record.array(name, {Record::any}).to_vector<std::string>();
    };
    Model model(Preprocessing::load(record), Posterior(load_latent_spec(record)),
                layers("encoder/layers"));
    model.family = &family_named(record.choice<FamilyName>("likelihood"));
    model.binarizes = record.values.contains("binarize");
    if (model.binarizes && model.family != &bernoulli_family)
        throw Error("attribute binarize does not fit the likelihood {}", model.family->name);
    const Encoding& encoding = model.preprocessing.encoding;
    if (!encoding.is_identity() && (!model.family->is_gaussian || encoding.projection))
        throw Error("the encoding does not fit the likelihood {}", model.family->name);
    Likelihoods likelihoods;
    if (const Index numeric =
            encoding.is_identity() ? model.schema().width() : encoding.dimensions())
        likelihoods.push_back(model.family->load(record, numeric));
    if (!encoding.levels().empty()) likelihoods.push_back(categorical_likelihood(encoding));
    model.add_decoder(layers("decoder/layers"), likelihoods);
    if (const Index added = model.widths().terms - model.covariates().trained_terms) {
        const Index outputs = model.decoder->network.outputs();
        model.decoder->offsets =
            copy_of<float>(record.matrix("decoder/offsets", added, outputs).view());
    }
    model.support = Support::load(record, model.schema().width());
    model.parameters.load(record);
    return model;
}

}  // namespace latent::vae
