#include "chain/results.hpp"

#include "chain/model_only.hpp"
#include "preprocess/column_ranges.hpp"
#include "store/layout.hpp"
#include "store/mapping.hpp"
#include "table/views.hpp"

namespace latent::chain {

namespace {

/// Rows [first, first + count) of each.
std::vector<Array> blocks_of(const std::vector<Rows>& sources, Index first, Index count) {
    std::vector<Array> blocks;
    blocks.reserve(sources.size());
    for (const Rows& source : sources) blocks.push_back(source->block(first, count));
    return blocks;
}

/// Rows from all over the table that have a weight; of a small table, all of them.
std::vector<Index> typical_rows(const RowSource& source, const gmm::RowSupervision& supervision) {
    const Index count = source.columns() > 100 ? 16384 : 32768;
    Random random(0, "anomaly");
    if (supervision.sample_weights.size() == 0) return random.spread(source.rows(), count);
    std::vector<bool> weighty(source.rows());
    for (Index row = 0; row < source.rows(); ++row) weighty[row] = supervision.weight(row) > 0;
    const RowSet rows(std::move(weighty));
    return rows.at(random.spread(rows.size(), count));
}

AnomalyScale calibrate(const Record& stage, const store::Document& input, const Table& table,
                       const gmm::RowSupervision& supervision) {
    const auto rows = typical_rows(*table.values, supervision);
    const Rows values = with_rows(table.values, rows);
    auto elbos = latest_elbos(input.rows, std::ssize(stages_behind(input)));
    for (Rows& elbo : elbos) elbo = with_rows(elbo, rows);

    const Chain model({&stage, 1});
    std::vector<double> scores;
    for_each_block(
        *values, own_rows(*values), model.block_rows(), [&](Index first, const Array& block) {
            store::Document unused;
            const auto part =
                model.score(block, {first}, blocks_of(elbos, first, block.rows()), unused);
            scores.insert(scores.end(), part.begin(), part.end());
        });
    std::vector<double> weights(rows.size());
    std::ranges::transform(rows, weights.begin(), [&](Index i) { return supervision.weight(i); });
    return {ranks::all_gather(scores), weights, std::ssize(elbos)};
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
    if (options.model_only) return write_document(output, model_only(result, progress));

    if (options.with_data) {
        if (!input.data)
            throw Error("{} holds only an embedding, so --with-data has no data to pass on",
                        input.name);
        result.data = input.data;
    }
    result.rows = input.rows;
    if (!elbos.empty())
        result.rows.remove("anomaly");  // it is of the same model, less these stages
    result.import_options = input.import_options;
    // Data that an earlier tool has imputed or redrawn still stands for the user's rows.
    result.fingerprints = input.fingerprints;
    std::optional<Fingerprinter> fingerprinter;
    if (input.data && !input.fingerprints.values) {
        result.fingerprints.columns = table.schema.columns;
        fingerprinter.emplace(*table.values);
    }
    if (options.embedding) {
        result.embedding = input.embedding;
        result.embedding_logvar = input.embedding_logvar;
    }
    const Chain model(stages);
    if (model.clusters() > 0 || !model.classes().empty()) result.rows.make_room("cluster_pinned");
    const IndexRange own = own_rows(*table.values);
    const auto make = [&](Index first, const Array& block) {
        const Query query{first, options.reconstruct, options.impute,
                          options.supervision.row_range(first, block.rows())};
        auto part = within(input.name, [&] {
            return model.apply(block, query, blocks_of(elbos, first, block.rows()));
        });
        if (fingerprinter) part.fingerprints.values = rows_of((*fingerprinter)(block));
        if (!options.probabilities) part.probabilities = nullptr;
        if (!options.embedding) part.embedding = part.embedding_logvar = nullptr;
        progress.advance(
            static_cast<double>(first + block.rows() - own.first) / static_cast<double>(own.count),
            "applying the model");
        return part;
    };

    std::vector<Index> sizes(model.clusters() + 1);  // the noise first
    const auto look = [&](Index first, const store::Document& part) {
        for (const auto& name : first == 0 ? part.rows.names() : Strings()) {
            if (result.rows.find(name))
                progress.note(fmt::format("the input's {0} is kept as previous_{0}", name));
        }
        if (model.clusters() == 0) return;
        for (const Index cluster : part.rows.find("cluster")->all().to_vector<Index>())
            ++sizes[cluster + 1];
    };
    write_mapped(output, result, {*table.values, model.block_rows(), make, look});
    if (model.clusters() > 0) progress.note(describe_sizes(sizes));
}

void write_fitted(const store::Output& output, const store::Document& input, const Table& table,
                  Record stage, const ResultOptions& options, Progress& progress) {
    stage.values.erase("source_checksum");  // of a stage that this one continues
    stage.values["data_type"] = name_of(table.values->type());
    // A stage that has only been added to keeps the ranges of its first rows.
    if (!AnomalyScale::load(stage)) ColumnRanges(*table.values).save(stage);
    calibrate(stage, input, table, options.supervision).add_to(stage, table.values->rows());
    write_results(output, input, table, {&stage, 1}, options, progress);
}

std::span<const Record> remaining_stages(const store::Document& model,
                                         const store::Document& input) {
    const auto behind = stages_behind(input);
    const std::span stages(model.stages);
    const auto done = std::ranges::mismatch(behind, stages, {}, identity, identity);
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
