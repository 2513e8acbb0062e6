#include "cli/measurement.hpp"

#include "chain/posteriors.hpp"
#include "chain/results.hpp"
#include "preprocess/missing_values.hpp"
#include "preprocess/summary.hpp"
#include "table/views.hpp"
#include "vae/adaptation.hpp"

namespace latent::cli {
namespace {

Observed observed_by(const vae::Model& model, const RowSet& rows) {
    const Strings& columns = model.schema().columns;
    Observed observed{rows.list(), {columns.begin(), columns.end()}, model.binarizes};
    for (const auto& likelihood : model.decoder.value().likelihoods)
        observed.targets[likelihood->type] += likelihood->width();
    return observed;
}

Rows drawn_pixels(const vae::Model& model, const Rows& rows, Index seed, Progress& progress) {
    const Rows pixels = with_columns(rows, first_indices(model.schema().width()));
    const auto columns = summarise({pixels, model.schema()}, MissingPolicy::allow).columns;
    if (model.white() > 1 &&
        std::ranges::all_of(columns, [](const auto& each) { return each.maximum <= 1; }))
        throw Error("no pixel is above 1, but for the model white is {}; scale the rows to that",
                    model.white());
    progress.note(
        "the model was trained with --binarize, so each pixel is drawn as black or white, once");
    return as_modelled(model, rows, seed);
}

}  // namespace

Measurement measure_embedding(store::Document& input, const MeasureOptions& options,
                              const Context& context, Progress& progress) {
    context.given.refuse({"importance-samples", "importance-rows"},
                         "to an embedding without its rows");
    input.data.reset();
    context.report_columns(input, input.table().schema);
    const RowSet nonempty(nonempty_rows(input.table(), false));
    for (Rows* rows : {&input.embedding, &input.embedding_logvar})
        *rows = with_rows(*rows, nonempty);
    context.progress.note(
        "measuring that embedding itself; to measure a model on rows, name it with -m, or -m - for "
        "a pipe");
    const auto posteriors = chain::load_posteriors(input, options.groups, context.progress);
    return {{posteriors, nullptr, options.elbo, options.per_dimension, progress}, input.history};
}

Measurement measure_rows(const store::Document& source, store::Document input,
                         const MeasureOptions& options, const Context& context,
                         Progress& progress) {
    const Record& stage = chain::stage_to_continue(source, input, chain::vae_kinds());
    auto model = vae::Model::load(stage);
    formats::set_aside_covariates(input, model.covariates().names);
    input.history.insert(input.history.begin(), source.history.begin(), source.history.end());
    Rows rows = context.table_for(stage, input).values;
    return within(input.name, [&] {
        context.report_columns(input, model.schema());
        adapt_to_new_levels(model, rows, input.rows, context.progress);
        const RowSet nonempty(nonempty_rows({rows, model.schema()}, model.is_of_counts()));
        if (nonempty.size() == 0) throw Error("every row is empty");
        rows = context.cache_rows(with_rows(with_covariates(model, rows, input.rows), nonempty));
        model.check(*rows);
        if (model.binarizes) rows = drawn_pixels(model, rows, options.elbo.seed, context.progress);
        const elbo::Decoder decoder{model, rows};
        const auto posteriors = chain::load_posteriors(&stage, vae::encode(model, *rows),
                                                       options.groups, context.progress);
        return Measurement{{posteriors, &decoder, options.elbo, options.per_dimension, progress},
                           input.history,
                           observed_by(model, nonempty)};
    });
}

}  // namespace latent::cli
