#include "chain/results.hpp"

#include "chain/model_only.hpp"
#include "formats/features.hpp"
#include "preprocess/column_ranges.hpp"
#include "store/layout.hpp"
#include "table/categories.hpp"
#include "table/held_out.hpp"
#include "table/views.hpp"

namespace latent::chain {
namespace {

/// Enough to resolve the top 0.1% of the anomaly scores. A wide table, slower to score, gets half.
constexpr Index calibration_size = 32768;
constexpr Index wide_table_columns = 100;

/// The rows of positive weight that the first of `stages` to hold out any of this table held out.
/// Networks with the same seed hold out the same ones.
std::vector<Index> held_out_rows(std::span<const Record> stages, Index table_rows,
                                 const gmm::RowSupervision& supervision) {
    for (const Record& stage : stages) {
        auto rows = HeldOutRows::load(stage, table_rows).rows;
        std::erase_if(rows, [&](Index row) { return supervision.weight(row) == 0; });
        if (!rows.empty()) return rows;
    }
    return {};
}

/// A subsample of the rows that have a positive weight.
std::vector<Index> calibration_rows(const RowSource& source,
                                    const gmm::RowSupervision& supervision) {
    const Index count = calibration_size / (source.columns() > wide_table_columns ? 2 : 1);
    Random random(0, "anomaly");
    if (supervision.sample_weights.size() == 0) return random.stratified(source.rows(), count);
    std::vector<bool> has_weight(source.rows());
    for (Index row = 0; row < source.rows(); ++row) has_weight[row] = supervision.weight(row) > 0;
    const RowSet rows(std::move(has_weight));
    return rows.at(random.stratified(rows.size(), count));
}

AnomalyScale calibrate(const Record& stage, const Optimism& optimism, const store::Document& input,
                       const Table& table, const gmm::RowSupervision& supervision) {
    auto stages = upstream_stages(input);
    auto elbos = latest_elbos(input.rows, stages);
    stages.push_back(stage);
    std::ranges::reverse(stages);
    auto rows = held_out_rows(stages, table.values->rows(), supervision);
    if (rows.empty()) rows = calibration_rows(*table.values, supervision);
    const Rows values = with_rows(table.values, rows);
    for (Rows& elbo : elbos) elbo = with_rows(elbo, rows);
    Annotations annotations = input.rows;
    annotations.transform([&](const Rows& all) { return with_rows(all, rows); });

    const Chain model({&stage, 1});
    std::vector<double> scores;
    for_each_block(
        *values, own_rows(*values), model.block_rows(), [&](Index first, const Array& block) {
            store::Document unused;
            const auto part = model.score(
                block, {.first = first, .upstream_elbos = elbos, .annotations = annotations},
                unused);
            scores.insert(scores.end(), part.begin(), part.end());
        });
    scores = ranks::all_gather(scores);
    std::vector<double> weights(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        weights[i] = supervision.weight(rows[i]);
        if (optimism.by_row.contains(rows[i])) scores[i] -= optimism.by_row.at(rows[i]);
    }
    return {scores, weights, std::ssize(elbos)};
}

/// None unless the input has data that still needs fingerprints. Categories are compared in /rows.
std::vector<Index> fingerprinted_columns(const store::Document& input, const Schema& schema) {
    if (!input.data || input.fingerprints.values) return {};
    auto columns = numeric_columns(schema);
    const auto lacking = formats::lacking_counts(input.data->schema, schema);
    std::erase_if(columns, [&](Index j) { return std::ranges::binary_search(lacking, j); });
    return columns;
}

}  // namespace

void write_results(const store::Output& output, const store::Document& input, const Table& table,
                   std::span<const Record> stages, const ResultOptions& options,
                   Progress& progress) {
    store::Document result{.stages = upstream_stages(input), .history = input.history};
    const auto elbos = latest_elbos(input.rows, result.stages);
    result.stages.insert(result.stages.end(), stages.begin(), stages.end());
    if (options.model_only) return write_document(output, model_only(result, progress));

    if (options.with_data) {
        if (!input.data && input.embedding)
            throw Error("{} holds only an embedding, so --with-data has no data to pass on",
                        input.name);
        result.data = input.data;
        if (!input.data) result.feature_order = feature_names(table.schema);
    }
    result.reconstructed = options.reconstruct;
    result.rows = input.rows;
    if (!elbos.empty()) result.rows.remove("anomaly");  // the earlier stages of this model wrote it
    if (input.data) result.rows.move_to_previous("adjusted_elbo");
    Annotations typed;  // the categories that the imputed ones replace
    if (options.impute) {
        for (const auto& entry : table.schema.levels) {
            const Annotation column = formats::category_column(input, entry.first);
            typed.add(entry.first, column.values);
            result.rows.remove(column.name);
        }
    }
    result.import_options = input.import_options;
    // Data that an earlier tool has imputed or reconstructed still stands for the user's rows.
    result.fingerprints = input.fingerprints;
    std::optional<Fingerprinter> fingerprinter;
    const auto numeric = fingerprinted_columns(input, table.schema);
    if (!numeric.empty()) {
        result.fingerprints.columns = take(table.schema.columns, numeric);
        fingerprinter.emplace(*with_columns(table.values, numeric));
    }
    if (options.embedding) {
        result.embedding = input.embedding;
        result.embedding_logvar = input.embedding_logvar;
    }
    Chain model(stages);
    within(input.name, [&] { model.adapt(table.values, input.rows, progress); });
    model.fix_covariates(options.at);
    if (model.assigns()) result.rows.move_to_previous("cluster_pinned");
    const IndexRange own = own_rows(*table.values);
    const auto apply_to_block = [&](Index first, const Array& block) {
        const ScoreRequest request{
            first,          options.reconstruct,
            options.impute, options.supervision.row_range(first, block.rows()),
            elbos,          input.rows};
        auto part = within(input.name, [&] { return model.apply(block, request); });
        Annotations own_typed = typed;
        own_typed.transform(
            [&](const Rows& values) { return rows_of(values->block(first, block.rows())); });
        formats::name_levels(part, own_typed);
        if (fingerprinter)
            part.fingerprints.values =
                rows_of((*fingerprinter)(with_columns(rows_of(block), numeric)->all()));
        if (!options.probabilities) part.probabilities = nullptr;
        if (!options.embedding) part.embedding = part.embedding_logvar = nullptr;
        progress.advance(
            static_cast<double>(first + block.rows() - own.first) / static_cast<double>(own.count),
            "applying the model");
        return part;
    };

    std::vector<Index> sizes(model.clusters() + 1);  // the noise first
    const auto inspect = [&](Index first, const store::Document& part) {
        for (const auto& name : first == 0 ? part.rows.names() : Strings()) {
            if (result.rows.find(name))
                progress.note(fmt::format("the input's {0} is kept as previous_{0}", name));
        }
        if (model.clusters() == 0) return;
        for (const Index cluster : part.rows.find("cluster")->all().to_vector<Index>())
            ++sizes[cluster + 1];
    };
    write_mapped(output, result, *table.values, model.block_rows(), apply_to_block, inspect);
    if (model.clusters() == 0) return;
    const auto clusters = Array::of(std::span(sizes).subspan(1)).to_vector<std::string>();
    progress.note(fmt::format("cluster sizes: {}{}", listed(clusters),
                              sizes[0] > 0 ? fmt::format("; {} in the noise", sizes[0]) : ""));
}

void write_fitted(const store::Output& output, const store::Document& input, const Table& table,
                  Record stage, const ResultOptions& options, Progress& progress) {
    stage.values.erase("source_checksum");  // a continued stage is a new one
    stage.values["data_type"] = name_of(table.values->type());
    // A stage that was updated with further rows keeps the ranges of its first rows.
    // Counts have no units, and grow with a row's total.
    const bool counts = std::ranges::count(Schema::load(stage).types, ColumnType::count) > 0;
    if (!AnomalyScale::load(stage) && !counts) ColumnRanges(*table.values).save(stage);
    const Optimism optimism = Optimism::take_from(stage);
    calibrate(stage, optimism, input, table, options.supervision)
        .pool_into(stage, table.values->rows());
    if (!optimism.by_row.empty()) stage.erase("anomaly/held_out");  // it has learnt from them
    write_results(output, input, table, {&stage, 1}, options, progress);
}

store::Document results_in_memory(const store::Document& input, const Table& table,
                                  std::span<const Record> stages, Progress& progress) {
    Chain model(stages);
    const RowSource& values = *table.values;
    std::vector<Rows> embeddings;
    std::map<std::string, std::vector<Rows>> blocks;
    const auto apply = [&](Index first, const Array& block) {
        progress.advance(static_cast<double>(first) / static_cast<double>(values.rows()),
                         "applying the model");
        const auto part = model.apply(block, {.first = first, .annotations = input.rows});
        if (part.embedding) embeddings.push_back(part.embedding);
        for (const auto& [name, entry] : part.rows) blocks[name].push_back(entry);
    };
    within(input.name, [&] {
        model.adapt(table.values, input.rows, progress);
        for_each_block(values, {0, values.rows()}, model.block_rows(), apply);
    });
    store::Document results;
    if (!embeddings.empty()) results.embedding = stacked(embeddings);
    for (const auto& [name, parts] : blocks) results.rows.add(name, stacked(parts));
    return results;
}

std::span<const Record> remaining_stages(const store::Document& model,
                                         const store::Document& input) {
    const auto upstream = upstream_stages(input);
    const std::span stages(model.stages);
    const auto done = std::ranges::mismatch(upstream, stages, {}, identity, identity);
    if (done.in1 != upstream.end()) return stages;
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
