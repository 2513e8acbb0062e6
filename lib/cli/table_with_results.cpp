#include "cli/table_with_results.hpp"

#include "chain/pairing.hpp"
#include "chain/results.hpp"
#include "formats/infer/roles.hpp"
#include "store/io/input.hpp"

namespace latent::cli {
namespace {

std::optional<store::Document> read_results(const std::string& input, const std::string& model,
                                            const Context& context) {
    if (!model.empty()) return context.read(model);
    const auto on_wait = [&] {
        context.progress.note("waiting for results on standard input; for none, add < /dev/null");
    };
    if (store::Location(input).is_standard_input() || !store::standard_input_has_data(on_wait))
        return {};
    auto results = context.read("-");
    if (results.stages.empty() &&
        std::ranges::none_of(results.rows.names(), formats::is_result_name))
        throw Error("standard input holds no results; to use {} by itself, add < /dev/null", input);
    return results;
}

Annotations applied_results(const store::Document& model, const store::Document& table,
                            const Context& context) {
    if (model.stages.empty()) {
        throw Error("{} does not have the rows of {}; give the table that the results came from",
                    table.name, model.name);
    }
    if (model.selected) {
        throw Error(
            "{0} is a selection of rows, which cannot be found in {1}; to keep them with their "
            "values, run latent-apply -m MODEL --with-data {1} | latent-select ...",
            model.name, table.name);
    }
    const auto stages = chain::remaining_stages(model, table);
    const std::string reason =
        model.row_count() == 0
            ? fmt::format("{} has no rows", model.name)
            : fmt::format("the rows of {} and {} cannot be paired", table.name, model.name);
    const Table features = within(reason + ", and the model does not apply",
                                  [&] { return context.table_for(stages.front(), table); });
    context.progress.note(reason + ", so the model is applied to " + table.name);
    return chain::results_in_memory(table, features, stages, context.progress).rows;
}

}  // namespace

store::Document read_with_results(const std::string& input, const std::string& model,
                                  const Strings& aside, const Context& context) {
    const auto results = read_results(input, model, context);
    if (!results) return context.read(input, {.set_aside = aside});
    store::Document table = context.read_for(*results, input, aside);
    if (const auto pairing = chain::pair_rows(table, *results)) {
        report_pairing(*pairing, table, *results, context.progress);
        for (const auto& [name, values] : results->rows) {
            // A column whose name a result has taken comes back as previous_NAME.
            const auto original = formats::original_name(name);
            const Rows own = original != name ? table.rows.find(original) : nullptr;
            if (own && !first_mismatch(*pairing->arranged(values), *own))
                table.rows.remove(original);
        }
        for (const auto& [name, values] : results->rows) {
            if (formats::is_result_name(name) || !table.find_column(name))
                table.rows.add(name, pairing->arranged(values));
        }
    } else {
        for (const auto& [name, values] : applied_results(*results, table, context))
            table.rows.add(name, values);
    }
    table.stages = results->stages;
    return table;
}

}  // namespace latent::cli
