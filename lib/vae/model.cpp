#include "vae/model.hpp"

namespace latent::vae {
namespace {

density::LatentSpec load_latent_spec(const Record& record) {
    const auto groups = record.values.contains("groups") ? record.text("groups")
                                                         : std::to_string(record.integer("latent"));
    auto latent_spec =
        within("attribute groups", [&] { return density::LatentSpec::parse(groups); });
    if (latent_spec.units() != record.integer("latent"))
        throw Error("attributes groups and latent disagree");
    return latent_spec;
}

}  // namespace

std::vector<Index> layer_widths(Index input, std::vector<Index> hidden, Index output) {
    hidden.insert(hidden.begin(), input);
    hidden.push_back(output);
    return hidden;
}

Model::Model(Schema table_schema, Scaling scaling, std::unique_ptr<Likelihood> noise_model,
             Architecture shape)
    : schema(std::move(table_schema)),
      input_scaling(std::move(scaling)),
      likelihood(std::move(noise_model)),
      architecture(std::move(shape)),
      posterior(architecture.latents),
      encoder(parameters, "encoder",
              layer_widths(schema.width(), architecture.hidden, posterior.outputs())),
      decoder(parameters, "decoder",
              layer_widths(posterior.units(),
                           {architecture.hidden.rbegin(), architecture.hidden.rend()},
                           likelihood->outputs())) {
    likelihood->declare(parameters);
    own_parameters = std::ssize(parameters.values());
}

void Model::initialise(const Summary& summary, Index seed) {
    encoder.initialise(parameters, Random(seed, "encoder"));
    decoder.initialise(parameters, Random(seed, "decoder"));
    likelihood->initialise(parameters, parameters[decoder.last().bias].row(0), summary);
}

void Model::check(const Array& block, Index first) const {
    require_finite(block, first, schema);
    likelihood->check(block, first, schema);
}

void Model::check(const RowSource& rows) const {
    for_each_own_block(rows, [&](Index first, const Array& block) { check(block, first); });
}

Record Model::save(const std::string& kind) const {
    Record record{
        {{"kind", kind}, {"latent", posterior.units()}, {"groups", architecture.latents.text()}},
        {{"hidden", Array::of(architecture.hidden)}}};
    schema.save(record);
    record.put("input_scaling", input_scaling.save());
    record.put("target_scaling", likelihood->scaling.save());
    likelihood->save(record);
    parameters.save(record);
    for (const std::string network : {"encoder", "decoder"}) {
        Strings layers;
        for (std::size_t i = 0; i <= architecture.hidden.size(); ++i) {
            layers.push_back(fmt::format(
                "dense:{}{}", parameters.slot(fmt::format("{}/{}/bias", network, i)).columns,
                i < architecture.hidden.size() ? ":relu" : ""));
        }
        record.arrays[network + "/layers"] = Array::of(layers);
    }
    return record;
}

Model Model::load(const Record& record) {
    const Schema schema = Schema::load(record);
    const Architecture shape{load_latent_spec(record),
                             record.array("hidden", {Record::any}).to_vector<Index>()};
    if (schema.width() < 1 ||
        std::ranges::any_of(shape.hidden, [](Index width) { return width < 1; })) {
        throw Error("a layer has no units");
    }
    const auto scaling = [&](const char* name) {
        return Scaling::load(record.group(name), schema.width());
    };
    const Family& family = family_named(record.choice<FamilyName>("likelihood"));
    Model model(schema, scaling("input_scaling"), family.load(record, scaling("target_scaling")),
                shape);
    model.parameters.load(record);
    return model;
}

}  // namespace latent::vae
