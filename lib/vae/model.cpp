#include "vae/model.hpp"

#include <cassert>

#include "vae/likelihood/family.hpp"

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

Model::Model(Schema table_schema, Scaling scaling, Posterior latents, const Strings& encoder_layers)
    : schema(std::move(table_schema)),
      input_scaling(std::move(scaling)),
      posterior(std::move(latents)),
      encoder(parameters, "encoder", schema.width(), encoder_layers),
      network_parameters(std::ssize(parameters.values())) {
    if (encoder.head().outputs() != posterior.outputs())
        throw Error("the encoder has {}, but its latents need {}",
                    counted(encoder.head().outputs(), "output"), posterior.outputs());
}

void Model::add_decoder(const Strings& layers, Likelihoods likelihoods) {
    decoder.emplace(parameters, posterior.units(), layers, std::move(likelihoods));
    network_parameters = std::ssize(parameters.values());
    schema.types.clear();
    for (const auto& likelihood : decoder->likelihoods)
        schema.types.resize(likelihood->columns.end(), likelihood->type);
    assert(std::ssize(schema.types) == schema.width());
    if (std::ranges::count(schema.types, ColumnType::continuous) == schema.width())
        schema.types.clear();
}

Model Model::dense(Schema table_schema, Scaling scaling, const density::LatentSpec& latents,
                   std::vector<Index> hidden, Likelihoods likelihoods) {
    const Posterior posterior(latents);
    Model model(std::move(table_schema), std::move(scaling), posterior,
                nn::mlp_layers(hidden, posterior.outputs()));
    Index outputs = 0;
    for (const auto& likelihood : likelihoods) outputs += likelihood->outputs.count;
    std::ranges::reverse(hidden);
    if (outputs > 0) model.add_decoder(nn::mlp_layers(hidden, outputs), std::move(likelihoods));
    return model;
}

void Model::initialise(const Summary& summary, Index seed) {
    encoder.initialise(parameters, Random(seed, "encoder"));
    decoder.value().network.initialise(parameters, Random(seed, "decoder"));
    const auto bias = decoder->network.head().bias(parameters);
    for (const auto& each : decoder->likelihoods)
        each->initialise(bias.subspan(each->outputs.first, each->outputs.count),
                         std::span(summary.columns).subspan(each->columns.first, each->width()));
}

void Model::read(const Array& block, Index first, Minibatch& batch, IndexRange rows) const {
    input_scaling.apply(block, first, batch.inputs.row_range(rows.first, rows.count));
    if (!decoder) return;
    decoder->read_targets(block, first, batch, rows, true);
    for (Index i = rows.first; i < rows.end(); ++i) {
        if (batch.mask[i].empty()) continue;
        // Scaled again, since counts are divided by their total, which a missing one makes NaN.
        const Array row(Type::float64, {1, schema.width()});
        block.read(first + i - rows.first, row.matrix<double>());
        for (const Index j : batch.mask[i]) row.as<double>()[j] = 0;
        input_scaling.apply(row, 0, batch.inputs.row_range(i, 1));
        for (const Index j : batch.mask[i]) batch.inputs(i, j) = 0;
    }
}

void Model::check(const Array& block, Index first) const {
    require_finite(block, first, schema);
    for (const auto& likelihood : decoder.value().likelihoods)
        likelihood->check(block, first, schema);
}

Record Model::save(const std::string& kind) const {
    if (decoder.value().likelihoods.size() != 1)
        throw Error("a file cannot hold a model with several likelihoods");
    Record record{
        {{"kind", kind}, {"latent", posterior.units()}, {"groups", posterior.latent_spec().text()}},
        {{"hidden", Array::of(encoder.hidden_widths())},
         {"encoder/layers", Array::of(encoder.descriptions())},
         {"decoder/layers", Array::of(decoder->network.descriptions())}}};
    schema.save(record);
    record.put("input_scaling", input_scaling.save());
    record.put("target_scaling", decoder->target_scaling.save());
    decoder->likelihoods[0]->save(record);
    parameters.save(record);
    return record;
}

Model Model::load(const Record& record) {
    const Schema schema = Schema::load(record);
    if (schema.width() < 1) throw Error("the model has no columns");
    const auto scaling = [&](const char* name) {
        return Scaling::load(record.group(name), schema.width());
    };
    const auto layers = [&](const char* name) {
        return record.array(name, {Record::any}).to_vector<std::string>();
    };
    const Family& family = family_named(record.choice<FamilyName>("likelihood"));
    Model model(schema, scaling("input_scaling"), Posterior(load_latent_spec(record)),
                layers("encoder/layers"));
    model.add_decoder(layers("decoder/layers"), {family.load(record, scaling("target_scaling"))});
    model.parameters.load(record);
    return model;
}

}  // namespace latent::vae
