#include "cli/runtime/context.hpp"

#include "base/memory_budget.hpp"
#include "checkpoint/scope.hpp"
#include "cli/runtime/checkpointer.hpp"
#include "cli/runtime/history.hpp"
#include "formats/infer/categorical_columns.hpp"
#include "formats/infer/roles.hpp"
#include "formats/read/read.hpp"
#include "math/stats/disclosure.hpp"
#include "preprocess/column_ranges.hpp"
#include "preprocess/covariates/covariates.hpp"
#include "preprocess/encoding/encoding_choice.hpp"
#include "preprocess/row_hashes.hpp"
#include "store/io/input.hpp"
#include "table/cache.hpp"
#include "table/categories.hpp"

namespace latent::cli {
namespace {

void warn_of_similar_levels(const Schema& schema, const std::string& input, Progress& progress) {
    for (const auto& [column, levels] : schema.levels) {
        std::map<std::string, std::string> spellings;
        for (const auto& level : levels) {
            const auto [other, is_new] = spellings.emplace(lowercase(level), level);
            if (is_new) continue;
            progress.warn(fmt::format("{}: column {} has both {} and {}, which count as two levels",
                                      input, in_quotes(column), in_quotes(other->second),
                                      in_quotes(level)));
            break;
        }
    }
}

/// In a table without numbers, free text is likely to be what the user has come for.
void note_unused_texts(const store::Document& input, const Strings& categorical,
                       const Strings& aside, Progress& progress) {
    Strings texts;
    for (const auto& [name, values] : input.rows) {
        if (values->type() == Type::text && !position(categorical, name) &&
            !position(aside, name) && !store::is_label_name(name) &&
            !formats::is_identifier_name(name) && !formats::has_recurring_levels(*values))
            texts.push_back(name);
    }
    if (texts.empty()) return;
    progress.note(fmt::format(
        "{}: the texts in {} are not used; latent-embed --text COLUMN turns texts into numbers",
        input.name, listed(texts)));
}

}  // namespace

store::Document Context::read(const std::string& name,
                              const formats::ExpectedSchema& expected_schema) const {
    return formats::read(name, {.expected_schema = expected_schema}, progress);
}

store::Document Context::read_for(const store::Document& model, const std::string& name,
                                  const Strings& aside) const {
    const Schema schema = model.model_schema();
    auto expected = formats::expected_schema_of(schema);
    std::ranges::copy(aside, std::back_inserter(expected.set_aside));
    const Strings covariates = within(model.name, [&] { return covariate_names(model.stages); });
    std::ranges::copy(covariates, std::back_inserter(expected.set_aside));
    if (tool.categorical_columns)
        std::ranges::remove_copy(*tool.categorical_columns, std::back_inserter(expected.set_aside),
                                 "all");
    auto input = read(name, expected);
    if (model.stages.empty()) {
        input.set_aside_empty_columns();
        return input;
    }
    input.restore_columns(expected.features);
    formats::set_aside_categories(input, schema);
    formats::set_aside_covariates(input, covariates);
    input.history = merge_histories(model.history, input.history);
    return input;
}

Table Context::table_to_fit(store::Document& input, formats::Coding coding,
                            const Strings& aside) const {
    const Strings& entries = *tool.categorical_columns;
    // Results keep the categories of the rows that they came from, but not their numbers.
    if (!input.data && !input.stages.empty() && (input.embedding || input.feature_order.empty())) {
        if (input.embedding && !entries.empty())
            throw Error("{} holds an embedding; give --categorical to the tool that made it",
                        input.name);
        return input.table();
    }
    const Strings chosen = within(input.name, [&] {
        return entries.empty() ? formats::likely_categoricals(input, aside)
                               : formats::named_categoricals(input, entries, aside);
    });
    if (chosen.empty()) return input.table();
    if (entries.empty() && input.has_table()) {
        // Beside so many numbers, text is as a rule an annotation.
        const Schema numbers = input.table().schema;
        if (is_wide(numbers, first_indices(numbers.width()))) return input.table();
        progress.note(fmt::format(
            "{}: the categories in {} are not used; name any that are features, and not "
            "labels, with --categorical",
            input.name, listed(chosen)));
        return input.table();
    }
    if (!input.has_table()) note_unused_texts(input, chosen, aside, progress);
    // The name of a rare level would tell of its rows.
    const Index fewest = given("model-only") ? fewest_rows : 1;
    const Schema schema = within(
        input.name, [&] { return formats::schema_with_categories(input, chosen, coding, fewest); });
    warn_of_similar_levels(schema, input.name, progress);
    return formats::match_features(input, schema, progress);
}

Table Context::table_for(const Record& stage, const store::Document& input) const {
    Table table = formats::match_features(input, Schema::load(stage), progress);
    within(input.name, [&] {
        if (const auto ranges = ColumnRanges::load(stage))
            ranges->check(table, input.name, progress);
    });
    return table;
}

void Context::report_columns(const store::Document& document, const Schema& used) const {
    const Schema present = document.has_table() ? document.table().schema : Schema();
    const Schema features{feature_names(used)};
    const Strings unused = present.columns_not_in(features);
    const bool by_position = present.width() == numeric_part(used).width() && !unused.empty();
    std::string line = fmt::format("{}: {}, ", document.name, counted(document.row_count(), "row"));
    if (!document.data && document.embedding) line += "an embedding of ";
    line += counted(features.width(), "column");
    if (!used.image_shape.empty()) {
        line += fmt::format(" (images of {})", describe(used.image_shape));
    } else if (features.width() > 0) {
        line += fmt::format(" ({})", listed(features.columns));
    }
    if (by_position) line += ", matched by position from " + listed(present.columns);
    Schema categorical;
    for (const Feature& feature : features_of(used)) {
        if (feature.is_categorical()) categorical.columns.push_back(feature.name);
    }
    if (categorical.width() > 0) line += "; categorical: " + listed(categorical.columns);
    Strings aside = Schema{document.rows.names()}.columns_not_in(categorical);
    if (!by_position) std::ranges::copy(unused, std::back_inserter(aside));
    progress.note(aside.empty() ? line : fmt::format("{}; set aside: {}", line, listed(aside)));
}

Rows Context::cache_rows(const Rows& rows) const {
    Rows cached = latent::cache_rows(rows);
    if (cached->is_resident()) return cached;
    const Index count = cached->is_sharded() ? own_rows(*cached).count : cached->rows();
    const std::string size = cached->is_sparse()
                                 ? "the table"
                                 : describe_bytes(static_cast<double>(count * cached->row_bytes()));
    progress.note(fmt::format("streaming the rows, as {} is too much to cache within --memory {}",
                              size, describe_bytes(memory_budget())));
    return cached;
}

Record Context::fit(store::Document& input, const Table& table, Callback<Inputs()> others,
                    Callback<Record()> work) const {
    store::require_unchanged_inputs();  // before the fit, not only after it
    if (checkpointer) {
        Record names;
        table.schema.save(names);
        Settings inputs{{"rows", std::to_string(table.values->rows())},
                        {"columns", std::to_string(table.schema.width())},
                        {"names of the columns", names.checksum()},
                        {"values", checksum(*table.values)}};
        for (const auto& [name, record] : others()) inputs[name] = record.checksum();
        checkpointer->verify_inputs(inputs);
    }
    const CheckpointScope top(checkpointer ? &checkpointer->journal() : nullptr);
    const auto [stage, resolved] = checkpointed("fit", [&] {
        std::pair result(within(input.name, work), std::map<std::string, Strings>());
        for (const Option& option : tool.options) {
            if (option.kind != Option::Kind::flag && !option.file_read)
                result.second[option.name] = option.values();
        }
        return result;
    });
    if (checkpointer) checkpointer->try_to_save();
    record_history(input, resolved);
    return stage;
}

void Context::record_history(store::Document& document,
                             const std::map<std::string, Strings>& resolved) const {
    document.history.push_back(history_line(tool, given, resolved, version));
}

}  // namespace latent::cli
