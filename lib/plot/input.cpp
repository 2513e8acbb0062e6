#include "plot/input.hpp"

#include <cmath>
#include <utility>

#include "chain/pairing.hpp"
#include "chain/results.hpp"
#include "formats/features.hpp"
#include "formats/infer/roles.hpp"
#include "formats/read/read.hpp"
#include "plot/thumbnails.hpp"
#include "store/io/input.hpp"
#include "store/umap.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

/// The results that a model's file holds, but for its UMAP; nothing if it lacks the embedding.
std::optional<store::Document> kept_results(store::Document file, std::span<const Record> stages,
                                            const chain::RowPairing& pairing) {
    store::Document results;
    if (chain::Chain(stages).embeds()) {
        if (!file.embedding) return {};
        results.embedding = pairing.arranged(file.embedding);
    }
    store::drop_umap(file);
    for (const auto& [name, values] : file.rows) {
        if (formats::is_result_name(name)) results.rows.add(name, pairing.arranged(values));
    }
    return results;
}

}  // namespace

bool is_piped_in(std::string_view what, const std::string& name, Progress& progress) {
    if (!store::standard_input_is_redirected()) return false;
    const bool has_data = store::standard_input_has_data([&] {
        progress.note(fmt::format(
            "waiting for {} on standard input; to draw {} by itself, add < /dev/null", what, name));
    });
    if (!has_data)
        progress.note(fmt::format("standard input is empty, so {} is drawn by itself", name));
    return has_data;
}

PlotInput::PlotInput(const std::string& input_name, const std::string& model_name,
                     Progress& progress) {
    const bool is_folder = std::filesystem::is_directory(input_name);
    const auto read_model = [&](const std::string& name) {
        store::Document file = formats::read(name, {}, progress);
        if (is_folder && comes_from_encoder(file)) {
            rows = std::move(file);
            folder = input_name;
        } else {
            model.emplace(std::move(file));
        }
    };
    if (!model_name.empty()) read_model(model_name);
    bool may_be_piped = model_name.empty() && !store::Location(input_name).is_standard_input();
    const auto look_for_model = [&] {
        if (!std::exchange(may_be_piped, false) || !is_piped_in("a model", input_name, progress))
            return;
        try {
            read_model("-");
        } catch (const Error& error) {
            throw Error("{}; to draw {} without a model, add < /dev/null", error.what(),
                        input_name);
        }
    };
    if (is_folder) look_for_model();
    if (!folder.empty()) return;
    // Text is read by the model's columns.
    const auto expected_schema = [&] {
        look_for_model();
        auto expected = formats::expected_schema_of(model ? model->chain.schema() : Schema());
        expected.wants_umap = !model || !store::kept_umap(model->file);
        return expected;
    };
    rows = formats::read_lazily(input_name, expected_schema, progress);
    if (rows.stages.empty()) look_for_model();
    if (model && model->file.selected && model->file.row_count() != rows.row_count())
        throw Error(
            "{0} is a selection of rows, but only its model would be used, on all of {1}; to draw "
            "the selection, run latent-apply -m MODEL --with-data {1} | latent-select ... | "
            "latent-plot KIND",
            model->file.name, rows.name);
}

bool PlotInput::implies_reconstructions() const {
    return model && (model->file.reconstructed || !model->chain.assigns());
}

store::Document PlotInput::with_results(Progress& progress) const {
    store::Document input = rows;
    if (!model) return input;
    const auto stages = chain::remaining_stages(model->file, input);
    auto pairing = chain::pair_rows(rows, model->file);
    if (pairing && !pairing->verified) pairing.reset();
    const auto apply_model = [&] {
        const Table matched =
            formats::match_features(input, Schema::load(stages.front()), progress);
        return chain::results_in_memory(input, matched, stages, progress);
    };
    const auto kept = pairing ? kept_results(model->file, stages, *pairing) : std::nullopt;
    const store::Document results = kept ? *kept : apply_model();
    if (input.data || results.embedding) input.embedding = input.embedding_logvar = nullptr;
    if (results.embedding) {
        input.embedding = results.embedding;
        store::drop_umap(input);
    }
    input.probabilities = nullptr;
    for (const auto& [name, values] : results.rows) input.rows.add(name, values);
    // Only the model's file knows which of its rows were pinned to a cluster, and their UMAP.
    if (pairing) {
        for (const auto& [name, values] : model->file.rows) {
            if (results.rows.find(name)) input.rows.remove(name);
            if (!input.rows.find(name)) input.rows.add(name, pairing->arranged(values));
        }
    }
    input.stages = model->file.stages;
    input.history = model->file.history;
    return input;
}

}  // namespace latent::plot
