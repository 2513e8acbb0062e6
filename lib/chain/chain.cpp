#include "chain/chain.hpp"

#include "formats/features.hpp"
#include "math/linear_algebra.hpp"

namespace latent::chain {

Chain::Chain(std::span<const Record> stages) {
    for (const Record& record : stages) {
        within(fmt::format("/model/{}", size()), [&] {
            auto stage = load_stage(record);
            if (size() > 0 && stages_.back()->embedding_width() != stage->schema().width())
                throw Error("it does not fit the stage before it");
            stages_.push_back(std::move(stage));
            anomaly_ = AnomalyScale::load(record);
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

std::vector<double> Chain::score(const Array& block, const ScoreRequest& request,
                                 store::Document& results) const {
    std::vector<double> total(block.rows());
    for (const Rows& elbo : request.upstream_elbos)
        add_scaled(total, 1, elbo->block(request.first, block.rows()).to_vector<double>());
    for (Index i = 0; i < size(); ++i) {
        const auto own =
            stages_[i]->score(i == 0 ? block : results.embedding->all(), request, results);
        if (!anomaly_ || size() - 1 - i <= anomaly_->earlier_stages()) add_scaled(total, 1, own);
    }
    return total;
}

store::Document Chain::apply(const Array& block, ScoreRequest request) const {
    store::Document results;
    const Index needed = anomaly_ ? std::max<Index>(anomaly_->earlier_stages() + 1 - size(), 0) : 0;
    const Index present = std::ssize(request.upstream_elbos);
    request.upstream_elbos = request.upstream_elbos.first(std::min(needed, present));
    const auto scores = score(block, request, results);
    if (anomaly_ && needed <= present)
        results.rows.add("anomaly", rows_of(Array::of((*anomaly_)(scores))));
    if (request.reconstruct)
        results.data = decode(stages_[last_encoder()]->encode(results), last_encoder(), {});
    return results;
}

store::Document Chain::sample(const SampleRequest& request) const {
    store::Document results;
    results.data = decode(stages_.back()->sample(request, results), size() - 1, request);
    formats::name_levels(results);
    return results;
}

Table Chain::decode(Array codes, Index stage, const std::optional<SampleRequest>& request) const {
    for (; stage >= 0; --stage) codes = stages_[stage]->decode(codes, request);
    return {rows_of(codes.converted(data_type_)), schema()};
}

std::vector<Record> upstream_stages(const store::Document& input) {
    if (input.data) return {};
    std::vector<Record> stages = input.stages;
    if (!stages.empty() && !Chain::of(input).ends_in_embedding()) stages.pop_back();
    return stages;
}

}  // namespace latent::chain
