#include "chain/results.hpp"

#include "store/layout.hpp"

namespace latent::chain {

void write_results(const store::Output& output, const store::Document& input, const Table& table,
                   std::span<const Record> stages, const ResultOptions& options,
                   Progress& progress) {
    store::Document result{.stages = stages_behind(input), .history = input.history};
    result.stages.insert(result.stages.end(), stages.begin(), stages.end());
    if (options.model_only) return write_document(output, result);

    result.rows = input.rows;
    result.embedding = input.embedding;
    result.embedding_logvar = input.embedding_logvar;
    const Chain model(stages);
    const Index rows = table.values->rows();
    std::vector<Index> sizes(model.clusters());
    const auto make = [&](Index first, Index count) {
        const Array block = table.values->block(first, count);
        auto part =
            within(input.name, [&] { return model.apply(block, first, options.reconstruct); });
        if (!options.probabilities) part.probabilities = nullptr;
        for (const auto& name : first == 0 ? part.rows.names() : Strings()) {
            if (input.rows.find(name))
                progress.note(fmt::format("the input's {0} is kept as previous_{0}", name));
        }
        if (!sizes.empty()) {
            for (const Index cluster : part.rows.find("cluster")->all().to_vector<Index>())
                ++sizes[cluster];
        }
        progress.advance(static_cast<double>(first + count) / static_cast<double>(rows),
                         "applying the model");
        if (first + count == rows && !sizes.empty())
            progress.note("cluster sizes: " + listed(Array::of(sizes).to_vector<std::string>()));
        return part;
    };
    write_document(output, result, store::Blocks{rows, model.block_rows(), make});
}

void write_fitted(const store::Output& output, const store::Document& input, const Table& table,
                  Record stage, const ResultOptions& options, Progress& progress) {
    stage.values["data_type"] = name_of(table.values->type());
    write_results(output, input, table, {&stage, 1}, options, progress);
}

std::span<const Record> remaining_stages(const store::Document& model,
                                         const store::Document& input) {
    const auto behind = stages_behind(input);
    const std::span stages(model.stages);
    const auto done =
        std::ranges::mismatch(behind, stages, {}, &Record::checksum, &Record::checksum);
    if (done.in1 != behind.end()) return stages;
    if (done.in2 == stages.end())
        throw Error("{} holds no data, only the embedding that this model gave it", input.name);
    return {done.in2, stages.end()};
}

const Record& stage_to_continue(const store::Document& model, const store::Document& input,
                                const Strings& kinds) {
    Chain::of(model);  // refuses a model that cannot be used
    const Record& stage = remaining_stages(model, input).front();
    if (!position(kinds, stage.text("kind"))) {
        throw Error("{}: the stage that would work on this input is a {}, not a {}", model.name,
                    stage.text("kind"), join(kinds, " or a "));
    }
    return stage;
}

}  // namespace latent::chain
