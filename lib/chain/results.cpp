#include "chain/results.hpp"

#include "store/layout.hpp"
#include "table/selection.hpp"

namespace latent::chain {

namespace {

/// Rows [first, first + count) of each.
std::vector<Array> blocks_of(const std::vector<Rows>& sources, Index first, Index count) {
    std::vector<Array> blocks;
    blocks.reserve(sources.size());
    for (const Rows& source : sources) blocks.push_back(source->block(first, count));
    return blocks;
}

/// A row from each of some equal stretches of the table, or all rows of a small one.
std::vector<Index> spread_rows(const RowSource& source) {
    const Index count = std::min(source.rows(), source.columns() > 100 ? Index{16384} : 32768);
    std::vector<Index> rows(count);
    Random random(0, "anomaly");
    for (Index i = 0; i < count; ++i) {
        const Index start = i * source.rows() / count;
        rows[i] = start + random.below((i + 1) * source.rows() / count - start);
    }
    return rows;
}

AnomalyScale calibrate(const Record& stage, const store::Document& input, const Table& table,
                       const gmm::Marks& marks) {
    auto rows = first_indices(table.values->rows());
    std::erase_if(rows, [&](Index i) { return marks.weight(i) == 0; });
    rows = take(rows, spread_rows(*with_rows(table.values, rows)));
    const Rows values = with_rows(table.values, rows);
    auto elbos = latest_elbos(input.rows, std::ssize(stages_behind(input)));
    for (Rows& elbo : elbos) elbo = with_rows(elbo, rows);

    const Chain model({&stage, 1});
    std::vector<double> scores;
    for (Index first = 0; first < values->rows(); first += model.block_rows()) {
        const Index count = std::min(model.block_rows(), values->rows() - first);
        store::Document unused;
        const auto part = model.score(values->block(first, count), {first},
                                      blocks_of(elbos, first, count), unused);
        scores.insert(scores.end(), part.begin(), part.end());
    }
    std::vector<double> weights(rows.size());
    std::ranges::transform(rows, weights.begin(), [&](Index i) { return marks.weight(i); });
    return {scores, weights, std::ssize(elbos)};
}

std::string describe_sizes(const std::vector<Index>& sizes) {
    const auto clusters = Array::of(std::span(sizes).subspan(1)).to_vector<std::string>();
    return fmt::format("cluster sizes: {}{}", listed(clusters),
                       sizes[0] > 0 ? fmt::format("; {} in the noise", sizes[0]) : "");
}

}  // namespace

void write_results(const store::Output& output, const store::Document& input, const Table& table,
                   std::span<const Record> stages, const ResultOptions& options,
                   Progress& progress) {
    store::Document result{.stages = stages_behind(input), .history = input.history};
    const auto elbos = latest_elbos(input.rows, std::ssize(result.stages));
    result.stages.insert(result.stages.end(), stages.begin(), stages.end());
    if (options.model_only) return write_document(output, result);

    result.rows = input.rows;
    if (!elbos.empty())
        result.rows.remove("anomaly");  // it is of the same model, less these stages
    result.embedding = input.embedding;
    result.embedding_logvar = input.embedding_logvar;
    const Chain model(stages);
    const Index rows = table.values->rows();
    std::vector<Index> sizes(model.clusters() + 1);  // the noise first
    const auto make = [&](Index first, Index count) {
        const Array block = table.values->block(first, count);
        const Query query{first, options.reconstruct, options.impute,
                          options.marks.row_range(first, count)};
        auto part = within(
            input.name, [&] { return model.apply(block, query, blocks_of(elbos, first, count)); });
        if (!options.probabilities) part.probabilities = nullptr;
        for (const auto& name : first == 0 ? part.rows.names() : Strings()) {
            if (result.rows.find(name))
                progress.note(fmt::format("the input's {0} is kept as previous_{0}", name));
        }
        if (model.clusters() > 0) {
            for (const Index cluster : part.rows.find("cluster")->all().to_vector<Index>())
                ++sizes[cluster + 1];
        }
        progress.advance(static_cast<double>(first + count) / static_cast<double>(rows),
                         "applying the model");
        if (first + count == rows && model.clusters() > 0) progress.note(describe_sizes(sizes));
        return part;
    };
    write_document(output, result, store::Blocks{rows, model.block_rows(), make});
}

void write_fitted(const store::Output& output, const store::Document& input, const Table& table,
                  Record stage, const ResultOptions& options, Progress& progress) {
    stage.values["data_type"] = name_of(table.values->type());
    if (!AnomalyScale::load(stage)) calibrate(stage, input, table, options.marks).save(stage);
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
        throw Error("{}: the stage that would work on this input is a {}, not a {}{}", model.name,
                    stage.text("kind"), join(kinds, " or a "),
                    &stage != &model.stages.back()
                        ? "; to continue a later stage, embed the rows with latent-apply first"
                        : "");
    }
    return stage;
}

}  // namespace latent::chain
