#include "plot/columns.hpp"

#include "chain/chain.hpp"
#include "formats/infer/roles.hpp"
#include "plot/draw/colours.hpp"
#include "plot/groups.hpp"
#include "report/scores.hpp"
#include "table/categories.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

/// For clusters that are not Gaussian in all columns, but are in these.
std::optional<gmm::Mixture> gaussian_marginal(const store::Document& document,
                                              const Strings& columns) {
    if (document.stages.empty()) return {};
    const auto clusters = chain::Chain::of(document).last().describe().clusters;
    std::vector<Index> positions;
    for (const auto& name : columns) {
        const auto at = clusters ? position(clusters->gaussian_columns, name) : std::nullopt;
        if (!at) return {};
        positions.push_back(*at);
    }
    return clusters.value().gaussian_marginal.marginal(positions);
}

}  // namespace

Coordinates Coordinates::of(const store::Document& document) {
    if (!document.has_table() && !document.stages.empty())
        throw Error(
            "{} holds a model but not its rows, or none with numbers; name their file as INPUT, "
            "and pipe the model in or name it with -m; or keep the rows beside their results with "
            "latent-apply --with-data",
            document.name);
    const Table table = document.embedding ? embedding_table(document.embedding) : document.table();
    if (document.stages.empty()) return {table};
    const auto model = chain::Chain::of(document);
    const auto clusters = model.last().describe().clusters;
    if (!clusters) return {table};
    const auto mixture = clusters->gaussian ? std::optional(clusters->mixture) : std::nullopt;
    if (document.embedding) {
        const bool over_it = clusters->over_embedding
                                 ? clusters->mixture.dimensions() == table.schema.width()
                                 : model.last().schema().columns == table.schema.columns;
        return over_it ? Coordinates{table, mixture} : Coordinates{table};
    }
    const Schema fitted = numeric_part(model.last().schema());
    if (model.embeds() || fitted.width() == 0) return {table};
    Table matched = within(document.name, [&] { return match_columns(table, fitted); });
    if (are_unnamed(fitted.columns) && table.schema.width() == fitted.width() &&
        !are_unnamed(table.schema.columns))
        matched.schema = table.schema;
    return {matched, mixture};
}

Coordinates Coordinates::of(const store::Document& document, const Strings& columns) {
    const Coordinates all = document.has_table() ? of(document) : Coordinates();
    std::vector<Index> positions;
    std::vector<Rows> parts;
    for (const auto& name : columns) {
        const auto at = position(all.table.schema.columns, name);
        if (at) positions.push_back(*at);
        const Rows values =
            at ? with_columns(all.table.values, {*at})
               : require_column(document, name, columns.size() > 1 ? "--columns" : "--column")
                     .values;
        parts.push_back(as_numbers(values, document.number_style()));
        if (parts.back()->type() == Type::text)
            throw Error("{}: column {} holds text, and an axis needs numbers", document.name,
                        in_quotes(name));
    }
    Coordinates chosen{{side_by_side(parts), {columns}}};
    if (positions.size() == columns.size())
        chosen.mixture =
            all.mixture ? all.mixture->marginal(positions) : gaussian_marginal(document, columns);
    return chosen;
}

Annotation require_column(const store::Document& document, const std::string& name,
                          std::string_view option) {
    if (const auto column = document.find_column(name)) return *column;
    const Strings present = document.column_names();
    if (present.empty())
        throw Error("{} holds no rows; run its model on some with latent-apply", document.name);
    throw Error("{} has no column {}, only {}; choose with {}", document.name, in_quotes(name),
                listed(present), option);
}

std::string resolve_column(const store::Document& document, const std::string& entry) {
    const auto number = parse_integer(entry);
    if (!number || document.find_column(entry) || !document.has_table()) return entry;
    const Strings names = document.table().schema.columns;
    if (*number > 0 && are_unnamed(names)) return 'V' + entry;
    const Index at = *number + (*number < 0 ? std::ssize(names) : -1);
    if (at < 0 || at >= std::ssize(names))
        throw Error("{} has no column {}; {} are numbered from 1 to {}", document.name, entry,
                    listed(names), names.size());
    return names[at];
}

Strings resolve_column_pair(const store::Document& document, const Strings& entries) {
    Strings names = formats::rejoin_names(entries, document.column_names());
    if (!entries.empty() && names.size() != 2)
        throw UsageError("--columns takes two names, as in X,Y");
    for (auto& name : names) name = resolve_column(document, name);
    return names;
}

std::optional<Annotation> find_grouping(const store::Document& document, const std::string& by) {
    if (by == "none" && !document.rows.find(by)) return {};
    if (!by.empty()) {
        const auto [name, values] = require_column(document, by, "--by");
        return Annotation{name, name == "label" || is_prediction(name)
                                    ? values
                                    : as_numbers(values, document.number_style())};
    }
    for (const std::string& name : {default_result(document), std::string("label")}) {
        if (const Rows values = document.rows.find(name)) return Annotation{name, values};
    }
    for (const Annotation& entry : document.rows) {
        if (entry.values->type() != Type::text) continue;
        const Index count = std::ssize(groups_of(entry));
        if (count > 1 && count <= std::min(distinct_colours, entry.values->rows() / 2))
            return entry;
    }
    return {};
}

}  // namespace latent::plot
