#include "formats/write/parts.hpp"

#include "store/umap.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

Strings prefixed(const std::string& prefix, Strings names) {
    for (auto& name : names) name.insert(0, prefix);
    return names;
}

/// What the columns of a stage's array stand for; V1, V2, ... where they have no names.
Strings array_columns(const Record& stage, const std::string& name, const Array& array) {
    // The arrays over the latent units of a stage that has them, and else over its input columns.
    static const Strings moments{"means", "covariances", "log_variances", "mean", "scatter"};
    if (array.shape().size() == 1) return {name};
    Strings names;
    if (name == "derived_columns") {
        names = {"column", "source", "factor"};
    } else if (name == "attributes") {
        names = stage.array("attribute_columns", {Record::any}).to_vector<std::string>();
    } else if (position(moments, name.substr(name.rfind('/') + 1))) {
        names = stage.values.contains("latent") ? latent_columns(array.columns())
                                                : Schema::load(stage).columns;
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
    const Rows umap = store::kept_umap(document);
    for (const auto& [name, values] : document.rows) {
        if (!umap || !position(store::umap_columns, name))
            arrays.push_back({"rows/" + name, {values, {{name}}}});
    }
    if (document.data) arrays.push_back({"data", *document.data});
    if (document.embedding) arrays.push_back({"embedding", embedding_table(document.embedding)});
    if (umap) arrays.push_back({"umap", {umap, {store::umap_columns}}});
    if (const Rows& log_variances = document.embedding_logvar) {
        arrays.push_back(
            {"embedding_logvar",
             {log_variances, {prefixed("logvar_", latent_columns(log_variances->columns()))}}});
    }
    if (const Rows& probabilities = document.probabilities) {
        const bool named =
            !document.stages.empty() && document.stages.back().arrays.contains("candidate_classes");
        const auto clusters =
            (named ? document.stages.back().array("candidate_classes", {probabilities->columns()})
                   : Array::of(first_indices(probabilities->columns())))
                .to_vector<std::string>();
        arrays.push_back({"probabilities", {probabilities, {prefixed("probability_", clusters)}}});
    }
    for (std::size_t i = 0; i < document.stages.size(); ++i) {
        for (const auto& [name, array] : document.stages[i].arrays) {
            const Strings columns = array_columns(document.stages[i], name, array);
            arrays.push_back({fmt::format("model/{}/{}", i, name), {rows_of(array), {columns}}});
        }
    }
    if (!document.history.empty())
        arrays.push_back({"history", {rows_of(Array::of(document.history)), {{"history"}}}});
    return arrays;
}

Parts in_feature_order(Parts parts, const Strings& feature_order) {
    const auto data = std::ranges::find(parts, "data", &Part::path);
    const Table numbers = data == parts.end() ? Table() : data->table;
    Parts features;
    std::vector<Index> run;  // the columns of the data since the last category
    const auto end_run = [&] {
        if (run.empty()) return;
        features.push_back(
            {"data", {with_columns(numbers.values, run), {take(numbers.schema.columns, run)}}});
        run.clear();
    };
    Index next = 0;
    for (const auto& name : feature_order) {
        if (next < numbers.schema.width() && numbers.schema.columns[next] == name) {
            run.push_back(next++);
        } else if (const auto entry = std::ranges::find(parts, "rows/" + name, &Part::path);
                   entry != parts.end()) {
            end_run();
            features.push_back(*entry);
            parts.erase(entry);
        }
    }
    while (next < numbers.schema.width()) run.push_back(next++);
    end_run();
    std::erase_if(parts, [](const Part& part) { return part.path == "data"; });
    parts.insert(std::ranges::find_if_not(parts, &Part::is_annotation), features.begin(),
                 features.end());
    return parts;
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
