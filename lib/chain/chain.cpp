#include "chain/chain.hpp"

#include "chain/walk.hpp"

namespace latent::chain {

std::unique_ptr<Stage> load_stage(const Record& record) {
    const std::string& kind = record.text("kind");
    if (kind == "gmm") return load_gmm_stage(record);
    if (kind == "vae") return load_vae_stage(record);
    if (kind == "vade") return load_vade_stage(record);
    if (kind == "zsl") return load_zsl_stage(record);
    throw Error("a stage of kind {} is not known to this version", in_quotes(kind));
}

Chain::Chain(std::span<const Record> stages) {
    for (const Record& record : stages) {
        within(fmt::format("/model/{}", size()), [&] {
            auto stage = load_stage(record);
            if (size() > 0 && stages_.back()->embedding_width() != stage->schema().width()) {
                throw Error("it does not fit the stage before it");
            }
            stages_.push_back(std::move(stage));
        });
    }
    if (stages[0].values.contains("data_type") && fits_float32(stages[0].choice<Type>("data_type")))
        data_type_ = Type::float32;
}

Chain Chain::of(const store::Document& document) {
    if (document.stages.empty()) throw Error("{} holds no model", document.name);
    return within(document.name, [&] { return Chain(document.stages); });
}

Index Chain::block_rows() const {
    return latent::block_rows(std::max({schema().width(), clusters(), std::ssize(classes())}));
}

store::Document Chain::apply(const Array& block, Index first, bool reconstruct) const {
    require_finite(block, first, schema());
    store::Document results;
    Index deepest = 0;
    for (Index i = 0; i < size(); ++i) {
        stages_[i]->apply(i == 0 ? block : results.embedding->all(), first, results);
        if (stages_[i]->embedding_width() > 0) deepest = i;
    }
    if (reconstruct) results.data = decode(stages_[deepest]->codes(results), deepest, {});
    return results;
}

store::Document Chain::sample(const Draw& request) const {
    store::Document results;
    results.data = decode(stages_.back()->draw(request, results), size() - 1, request);
    return results;
}

store::Document Chain::traverse(std::optional<Index> cluster, Index steps) const {
    const Index last = size() - (ends_in_embedding() ? 1 : 2);
    const Walk walk(*stages_[last], cluster, steps);
    store::Document results;
    results.data = decode(walk.codes, last, {});
    results.rows = walk.rows;
    return results;
}

Table Chain::decode(Array codes, Index stage, const std::optional<Draw>& request) const {
    for (; stage >= 0; --stage) codes = stages_[stage]->decode(codes, request);
    return {rows_of(codes.converted(data_type_)), schema()};
}

std::vector<Record> stages_behind(const store::Document& input) {
    if (input.data) return {};
    std::vector<Record> stages = input.stages;
    if (!stages.empty() && !Chain::of(input).ends_in_embedding()) stages.pop_back();
    return stages;
}

}  // namespace latent::chain
