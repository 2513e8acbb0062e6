#include "cli/zsl_input.hpp"

#include "chain/results.hpp"
#include "formats/read/read.hpp"
#include "preprocess/column_ranges.hpp"
#include "preprocess/missing_values.hpp"
#include "preprocess/row_hashes.hpp"
#include "table/cache.hpp"
#include "zsl/disclosure.hpp"

namespace latent::cli {
namespace {

/// Rows for training, in which a missing value is its column's mean in the `labelled` table.
Rows mean_imputed(const Rows& rows, const Table& labelled, Progress& progress) {
    const Index missing = count_missing({rows, labelled.schema});
    if (missing == 0) return rows;
    progress.note(
        fmt::format("training with its column's mean for {}", counted(missing, "missing value")));
    return with_means_for_missing(rows, summarise(labelled, MissingPolicy::allow));
}

/// An unseen class may lie outside the training range in some columns, but not in nearly all.
void refuse_other_units(const Rows& rows, const Table& training, const std::string& name,
                        Progress& progress) {
    constexpr Index least_columns = 5;
    const Index outside =
        ColumnRanges(*training.values).check({rows, training.schema}, name, progress);
    if (outside >= least_columns && 10 * outside >= 9 * training.schema.width())
        throw Error("the unlabelled rows seem to be in other units than the training rows");
}

/// Reads only the values, which must have been through the same stages as `input`.
Rows read_unlabeled(const std::string& name, zsl::Candidates classes, const store::Document& input,
                    const Table& table, const Context& context) {
    const auto upstream = chain::upstream_stages(input);
    const auto other = context.read(name, formats::expected_schema_of(table.schema));
    if (!std::ranges::equal(upstream, chain::upstream_stages(other), {}, chain::identity,
                            chain::identity)) {
        throw Error("{} and {} are not embedded by the same model; pass both through latent-apply",
                    input.name, other.name);
    }
    const Table matched = formats::match_features(other, table.schema, context.progress);
    return within(other.name, [&] {
        const Rows rows = mean_imputed(context.cache_rows(matched.values), table, context.progress);
        context.report_columns(other, table.schema);
        refuse_other_units(rows, table, other.name, context.progress);
        return cache_rows(without_training_rows(rows, *table.values, classes, context.progress));
    });
}

/// Those of the `attributes`, or else the labels. It is an Error if `input` has no labels, unless
/// the descriptions are as wide as the rows.
zsl::Classes read_classes(const store::Document* attributes, const store::Document& input,
                          const Schema& rows) {
    zsl::Classes classes = attributes ? zsl::Classes::of(*attributes) : zsl::Classes();
    if (classes.schema.width() == rows.width()) {
        classes.order_attributes_like(rows);
        return classes;
    }
    const Rows labels = within(input.name, [&] { return input.label_column(); });
    return attributes ? classes : zsl::Classes::named_by(*labels);
}

}  // namespace

ZslInput::ZslInput(const ZslFiles& files, const zsl::Options& options, const Context& context) {
    const bool few_shot = !files.from.empty();
    const auto model = few_shot ? context.read(files.from) : store::Document();
    const bool described = !files.attributes.empty();
    const auto attributes =
        described ? formats::read_class_table(files.attributes, context.progress) : model;
    document = context.read_for(model, files.input);
    if (few_shot) {
        within(document.name, [&] { document.label_column(); });
        start = chain::stage_to_continue(model, document, {"zsl"});
        prior = zsl::Prior::load(start);
        if (described) prior.add_classes(attributes);
        table = context.table_for(start, document);
    } else {
        table = context.table_to_fit(document, formats::Coding::one_hot, {"label"});
        prior.classes = read_classes(described ? &attributes : nullptr, document, table.schema);
    }

    within(document.name, [&] {
        table.values = context.cache_rows(table.values);
        context.report_columns(document, table.schema);
        const Rows labels = document.rows.find("label");
        examples.labels = labels ? prior.classes.join(*labels, attributes.name, context.progress)
                                 : std::vector(table.values->rows(), zsl::no_label);
        examples.table = {mean_imputed(table.values, table, context.progress), table.schema};
    });
    if (!files.unlabeled.empty())
        examples.further_rows = read_unlabeled(files.unlabeled, options.unlabeled_classes, document,
                                               examples.table, context);
    if (options.model_only)
        examples = within(document.name, [&] {
            return without_small_classes(examples, prior.classes, context.progress);
        });
}

Context::Inputs ZslInput::checkpoint_inputs() const {
    Context::Inputs inputs{{"labels", {{}, {{"labels", Array::of(examples.labels)}}}},
                           {"models of --from", start}};
    prior.classes.save(inputs["attributes"]);
    if (examples.further_rows)
        inputs["unlabelled rows"].values["checksum"] = checksum(*examples.further_rows);
    return inputs;
}

}  // namespace latent::cli
