#include "chain/chain.hpp"

#include "formats/features.hpp"
#include "math/linear_algebra.hpp"
#include "table/views.hpp"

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

void Chain::adapt(Rows rows, const Annotations& annotations, Progress& progress) {
    for (const auto& stage : stages_) {
        stage->adapt(rows, annotations, progress);
        const auto embed = [&](const Array& block, Index first) {
            store::Document results;
            stage->score(block, {.first = first, .annotations = annotations}, results);
            return results.embedding->all();
        };
        if (stage != stages_.back())
            rows = transformed(rows, Type::float32, stage->embedding_width(), embed);
    }
}

void Chain::fix_covariates(const Strings& settings) {
    for (const std::string& setting : settings) {
        Strings known;
        bool found = false;
        for (const auto& stage : stages_) {
            const Covariates covariates = stage->covariates();
            for (Index c = 0; c < covariates.size(); ++c) {
                const std::string& name = known.emplace_back(covariates.names[c]);
                if (!setting.starts_with(name + '=')) continue;
                fixed_[name] = setting.substr(name.size() + 1);
                within("--at", [&] { covariates.require_value(c, fixed_[name]); });
                found = true;
            }
        }
        if (!found)
            throw UsageError("--at {} must be NAME=VALUE for a covariate, and the model has {}",
                             in_quotes(setting), known.empty() ? "none" : listed(known));
    }
}

Annotations Chain::conditions(Index count,
                              Callback<Rows(const Covariates&, Index)> otherwise) const {
    Annotations result;
    for (const auto& stage : stages_) {
        const Covariates covariates = stage->covariates();
        for (Index c = 0; c < covariates.size(); ++c) {
            const std::string& name = covariates.names[c];
            const Rows values = fixed_.contains(name)
                                    ? covariates.constant(c, fixed_.at(name), count)
                                    : otherwise(covariates, c);
            if (values && !result.find(name)) result.add(name, values);
        }
    }
    return result;
}

Annotations Chain::drawn_conditions(const SampleRequest& request) const {
    return conditions(request.count, [&](const Covariates& covariates, Index c) {
        return covariates.draw(c, request.seed, {request.first, request.count});
    });
}

std::vector<double> Chain::score(const Array& block, ScoreRequest request,
                                 store::Document& results) const {
    std::vector<double> total(block.rows());
    for (const Rows& elbo : request.upstream_elbos)
        add_scaled(total, 1, elbo->block(request.first, block.rows()).to_vector<double>());
    for (Index i = 0; i < size(); ++i) {
        const auto own =
            stages_[i]->score(i == 0 ? block : results.embedding->all(), request, results);
        request.impute = false;  // the first stage has the table's own columns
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
    if (!request.reconstruct) return results;
    const Annotations own = conditions(block.rows(), [&](const Covariates& covariates, Index c) {
        const Rows values = request.annotations.find(covariates.names[c]);
        return values ? rows_of(values->block(request.first, block.rows())) : nullptr;
    });
    results.data = decode(stages_[last_encoder()]->encode(results), last_encoder(), own, {});
    return results;
}

store::Document Chain::sample(const SampleRequest& request) const {
    store::Document results;
    const Annotations drawn = drawn_conditions(request);
    results.rows = drawn;
    results.data = decode(stages_.back()->sample(request, results), size() - 1, drawn, request);
    formats::name_levels(results);
    return results;
}

Table Chain::decode(Array codes, Index stage, const Annotations& conditions,
                    const std::optional<SampleRequest>& request) const {
    for (; stage >= 0; --stage) codes = stages_[stage]->decode(codes, conditions, request);
    return {rows_of(codes.converted(data_type_)), schema()};
}

std::vector<Record> upstream_stages(const store::Document& input) {
    if (input.data) return {};
    std::vector<Record> stages = input.stages;
    if (!stages.empty() && !Chain::of(input).ends_in_embedding()) stages.pop_back();
    return stages;
}

}  // namespace latent::chain
