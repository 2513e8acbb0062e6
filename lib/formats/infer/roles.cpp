#include "formats/infer/roles.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <unordered_map>

#include "table/cache.hpp"

namespace latent::formats {
namespace {

const Strings result_names{"cluster",    "cluster_pinned", "component", "prediction",
                           "confidence", "log_likelihood", "elbo",      "adjusted_elbo",
                           "anomaly",    "umap_x",         "umap_y"};

/// "cluster_2" → cluster, 2. A name that ends in no number stays whole.
std::pair<std::string, std::optional<Index>> split_number(std::string_view name) {
    const auto bar = name.rfind('_');
    const auto number =
        bar == std::string_view::npos ? std::nullopt : parse_integer(name.substr(bar + 1));
    return {std::string(number ? name.substr(0, bar) : name), number};
}

/// "orderDate_2" → order, date, 2
Strings words_of(std::string_view name) {
    std::string spaced;
    for (std::size_t i = 0; i < name.size(); ++i) {
        const auto c = static_cast<unsigned char>(name[i]);
        if (i > 0 && std::isupper(c) && std::islower(static_cast<unsigned char>(name[i - 1])))
            spaced += ' ';
        spaced += c < 0x80 && !std::isalnum(c) ? ' ' : name[i];
    }
    Strings words = split(lowercase(spaced), ' ');
    std::erase(words, "");
    return words;
}

/// Of a number or a range of them.
IndexRange numbered_columns(const std::string& entry, const Strings& names) {
    const Index width = std::ssize(names);
    const auto dash = entry.find('-', 1);
    auto first = parse_integer(entry.substr(0, dash));
    auto last = dash == std::string::npos ? first : parse_integer(entry.substr(dash + 1));
    if (!first || !last)
        throw Error("there is no column {}; there are {}", in_quotes(entry), listed(names));
    for (auto* number : {&*first, &*last}) *number += *number < 0 ? width : -1;
    if (*first < 0 || *first > *last || *last >= width)
        throw Error("there is no column {}; they are numbered from 1 to {}", entry, width);
    return {*first, *last + 1 - *first};
}

}  // namespace

RawTable raw_table_of(const Table& table) {
    RawTable raw{{}, table.values, table.schema};
    for (const auto& name : table.schema.columns) raw.columns.push_back({name});
    raw.annotations = std::bind_front(separate_columns, table.values);
    return raw;
}

std::vector<Index> look_up(const Strings& entries, const Strings& names) {
    std::unordered_map<std::string_view, Index> places;
    for (Index j = 0; !entries.empty() && j < std::ssize(names); ++j) places.emplace(names[j], j);
    std::vector<Index> columns;
    for (const auto& entry : entries) {
        const IndexRange range =
            places.contains(entry) ? IndexRange{places[entry], 1} : numbered_columns(entry, names);
        std::ranges::copy(indices_in(range), std::back_inserter(columns));
    }
    return columns;
}

Strings rejoin_names(Strings entries, const Strings& names) {
    if (entries.size() < 2) return entries;
    Strings with_commas;
    std::ranges::copy_if(names, std::back_inserter(with_commas), [](const std::string& name) {
        return name.find(',') != std::string::npos;
    });
    std::ranges::stable_sort(with_commas, std::greater(),
                             [](const auto& name) { return name.size(); });
    for (const auto& name : with_commas) {
        Strings parts;
        for (const auto& part : split(name, ',')) parts.emplace_back(trim(part));
        const auto at = std::search(entries.begin(), entries.end(), parts.begin(), parts.end());
        if (at != entries.end()) entries.insert(entries.erase(at, at + std::ssize(parts)), name);
    }
    return entries;
}

bool may_be_feature(const RawTable::Column& column) {
    return column.numeric && !column.empty_unnamed && !column.row_names &&
           !is_label_name(column.name) && !is_identifier_name(column.name);
}

bool is_default_feature(const RawTable::Column& column) {
    return may_be_feature(column) && !column.consecutive;
}

std::string_view original_name(std::string_view name) {
    while (name.starts_with("previous_")) name.remove_prefix(name.find('_') + 1);
    return name;
}

bool is_result(std::string_view column, const Strings& names,
               std::optional<Index> clustering_stages) {
    const std::string name(original_name(column));
    const auto has = [&](const std::string& other) { return position(names, other).has_value(); };
    if (clustering_stages && (name == "cluster" || name == "confidence")) {
        const std::string prefix(column.substr(0, column.size() - name.size()));
        const bool scored =
            has(prefix + "log_likelihood") || has(prefix + "elbo") || has(prefix + "prediction");
        if (!scored && std::ranges::count(prefix, '_') >= *clustering_stages) return false;
    }
    for (const std::string word : {"prediction", "confidence"}) {
        if (!name.starts_with(word)) continue;
        const std::string rank = name.substr(word.size());
        if (has("prediction" + rank) && has("confidence" + rank)) return true;
    }
    if (name.starts_with("probability_"))
        return has("cluster") || has("prediction") || has("probability_0");
    // A second set of results in one file is numbered: cluster_2.
    if (const auto [stem, number] = split_number(name); number > 1 && is_result(stem, names))
        return has(stem) && !has(stem + "_1");
    // A user may well have columns of these names, so they count only beside other results.
    if (name == "confidence" || name == "component") return has("cluster");
    if (name == "anomaly") return has("log_likelihood") || has("elbo");
    if (name == "umap_x" || name == "umap_y") return has("umap_x") && has("umap_y");
    return name != "prediction" && position(result_names, name);
}

bool is_result_name(std::string_view name) {
    return position(result_names, split_number(name).first).has_value();
}

bool is_identifier_name(std::string_view name) {
    static const Strings whole{"index", "idx", "name", "row", "rowid", "rownames", "unnamed 0"};
    static const Strings outer{"id", "uuid", "date", "datetime", "timestamp"};
    const Strings words = words_of(name);
    return !words.empty() && (position(whole, join(words, " ")) || position(outer, words.front()) ||
                              position(outer, words.back()));
}

}  // namespace latent::formats
