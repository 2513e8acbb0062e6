#include "chain/chain.hpp"

#include "chain/traversal.hpp"
#include "math/linear_algebra.hpp"

namespace latent::chain {

Chain::Chain(std::span<const Record> stages) {
    for (const Record& record : stages) {
        within(fmt::format("/model/{}", size()), [&] {
            auto stage = load_stage(record);
            if (size() > 0 && stages_.back()->embedding_width() != stage->schema().width()) {
                throw Error("it does not fit the stage before it");
            }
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

std::vector<double> Chain::score(const Array& block, const Query& query,
                                 std::span<const Array> behind, store::Document& results) const {
    std::vector<double> total(block.rows());
    for (const Array& elbo : behind) add_scaled(total, 1, elbo.to_vector<double>());
    for (Index i = 0; i < size(); ++i) {
        const auto own =
            stages_[i]->apply(i == 0 ? block : results.embedding->all(), query, results);
        if (!anomaly_ || size() - 1 - i <= anomaly_->earlier()) add_scaled(total, 1, own);
    }
    return total;
}

store::Document Chain::apply(const Array& block, const Query& query,
                             std::span<const Array> behind) const {
    store::Document results;
    const Index needed = anomaly_ ? std::max<Index>(anomaly_->earlier() + 1 - size(), 0) : 0;
    const auto scores =
        score(block, query, behind.first(std::min(needed, std::ssize(behind))), results);
    if (anomaly_ && needed <= std::ssize(behind))
        results.rows.add("anomaly", rows_of(Array::of((*anomaly_)(scores))));
    if (query.reconstruct) {
        const Index deepest = std::max<Index>(size() - (ends_in_embedding() ? 1 : 2), 0);
        results.data = decode(stages_[deepest]->codes(results), deepest, {});
    }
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
