#include "formats/write/parts.hpp"

#include "table/views.hpp"

namespace latent::formats {
namespace {

Strings prefixed(const std::string& prefix, Strings names) {
    for (auto& name : names) name.insert(0, prefix);
    return names;
}

/// What the columns of a stage's array stand for; V1, V2, ... where they have no names.
Strings columns_in(const Record& stage, const std::string& name, const Array& array) {
    static const Strings latent{"means",
                                "covariances",
                                "prior/means",
                                "prior/log_variances",
                                "prior/statistics/mean",
                                "prior/statistics/scatter"};
    if (array.shape().size() == 1) return {name};
    Strings names;
    if (name == "derived_columns") {
        names = {"column", "source", "factor"};
    } else if (name == "attributes") {
        names = stage.array("attribute_columns", {Record::any}).to_vector<std::string>();
    } else if (position(latent, name)) {
        names = stage.text("kind") == "gmm" ? Schema::load(stage).columns
                                            : latent_columns(array.columns());
    }
    if (array.shape().size() == 3 && std::ssize(names) == array.shape()[1]) {
        const Strings sides = std::exchange(names, {});
        for (const auto& side : sides)
            std::ranges::move(prefixed(side + ':', sides), std::back_inserter(names));
    }
    return std::ssize(names) == array.columns() ? names : unnamed_columns(array.columns());
}

}  // namespace

Parts parts_of(const store::Document& document) {
    Parts arrays;
    for (const auto& [name, values] : document.rows)
        arrays.push_back({"rows/" + name, {values, {{name}}}});
    if (document.data) arrays.push_back({"data", *document.data});
    if (document.embedding) arrays.push_back({"embedding", embedding_table(document.embedding)});
    if (const Rows& spreads = document.embedding_logvar) {
        arrays.push_back({"embedding_logvar",
                          {spreads, {prefixed("logvar_", latent_columns(spreads->columns()))}}});
    }
    if (const Rows& shares = document.probabilities) {
        const bool named =
            !document.stages.empty() && document.stages.back().arrays.contains("candidate_classes");
        const auto clusters =
            (named ? document.stages.back().array("candidate_classes", {shares->columns()})
                   : Array::of(first_indices(shares->columns())))
                .to_vector<std::string>();
        arrays.push_back({"probabilities", {shares, {prefixed("probability_", clusters)}}});
    }
    for (std::size_t i = 0; i < document.stages.size(); ++i) {
        for (const auto& [name, array] : document.stages[i].arrays) {
            const Strings columns = columns_in(document.stages[i], name, array);
            arrays.push_back({fmt::format("model/{}/{}", i, name), {rows_of(array), {columns}}});
        }
    }
    if (!document.history.empty())
        arrays.push_back({"history", {rows_of(Array::of(document.history)), {{"history"}}}});
    return arrays;
}

Strings columns_of(const Parts& parts) {
    Strings columns;
    for (const auto& [path, table] : parts)
        columns.insert(columns.end(), table.schema.columns.begin(), table.schema.columns.end());
    return columns;
}

Strings claim_names(const Strings& wanted, std::set<std::string>& taken) {
    Strings chosen = wanted;
    const auto is_taken = [&](const std::string& name) { return taken.contains(name); };
    for (int copy = 2; std::ranges::any_of(chosen, is_taken); ++copy) {
        for (std::size_t i = 0; i < wanted.size(); ++i)
            chosen[i] = fmt::format("{}_{}", wanted[i], copy);
    }
    taken.insert(chosen.begin(), chosen.end());
    return chosen;
}

}  // namespace latent::formats
