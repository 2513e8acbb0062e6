#include "formats/write/into.hpp"

#include "formats/features.hpp"
#include "formats/infer/roles.hpp"

namespace latent::formats {
namespace {

bool is_shuffled(const RowSource& ours, const RowSource& theirs) {
    std::map<std::string, Index> balance;
    for_each_name(ours, [&](Index /*row*/, const std::string& name) { ++balance[name]; });
    for_each_name(theirs, [&](Index /*row*/, const std::string& name) { --balance[name]; });
    return std::ranges::all_of(balance, [](const auto& entry) { return entry.second == 0; });
}

/// Finds the entries of /rows that came from the original. Results may differ from their namesakes.
class SharedAnnotations {
public:
    SharedAnnotations(const OriginalFile& original, const store::Document& document,
                      const MissingValues& missing)
        : original_(original), document_(document), missing_(missing) {
        for (const Annotation& column : original.columns) match_by_name(column);
        for (const std::string name : {"name", "previous_label", "label"}) {
            const Rows values = document.rows.find(name);
            if (values && !inherited.contains(name)) match_by_values(name, *values);
        }
        for (const Annotation& column : original.columns) {
            if (!matched_.contains(column.name) && !is_result_name(column.name))
                require_same(document.rows.find(own_name(column)).get(), column);
        }
    }

    std::set<std::string> inherited;

private:
    /// That of the entry which has the column's name, perhaps in another case.
    std::string own_name(const Annotation& column) const {
        const Strings names = document_.rows.names();
        const Index place = find_columns(names, {column.name})[0];
        return place < 0 ? column.name : names[place];
    }

    /// A tool that needed the name has moved the entry to previous_NAME, so the oldest comes first.
    void match_by_name(const Annotation& column) {
        Strings lineage;
        for (auto name = own_name(column); document_.rows.find(name); name.insert(0, "previous_"))
            lineage.insert(lineage.begin(), name);
        for (const auto& name : lineage) {
            if (first_mismatch(*document_.rows.find(name), *column.values,
                               is_result_name(name) ? nullptr : &missing_))
                continue;
            inherited.insert(name);
            matched_.insert(column.name);
            return;
        }
    }

    /// Names and labels may have come from a column that is called anything.
    void match_by_values(const std::string& name, const RowSource& values) {
        for (const Annotation& column : original_.columns) {
            if (first_mismatch(values, *column.values)) continue;
            inherited.insert(name);
            matched_.insert({name, column.name});
            return;
        }
        for (const Annotation& column : original_.columns) {
            if (document_.rows.find(column.name) || matched_.contains(column.name)) continue;
            const bool comparable = name == "name" || (values.type() == Type::text &&
                                                       column.values->type() == Type::text);
            const bool same_thing = (name == "label" && is_label_name(column.name)) ||
                                    (comparable && is_shuffled(values, *column.values));
            if (!same_thing) continue;
            require_same(&values, column);
            inherited.insert(name);
        }
    }

    void require_same(const RowSource* ours, const Annotation& column) const {
        const auto found = ours ? first_mismatch(*ours, *column.values, &missing_) : std::nullopt;
        if (!found) return;
        throw Error(
            "the rows do not match: in row {}, {} is {} in {} but {} in {}; give the file that the "
            "results were made from",
            found->row + 1, in_quotes(column.name), in_quotes(found->theirs), original_.name,
            in_quotes(found->ours), document_.name);
    }

    const OriginalFile& original_;
    const store::Document& document_;
    const MissingValues& missing_;
    std::set<std::string> matched_;  ///< by the original's names
};

struct IdMatch {
    std::string column;
    RowOrder order;
};

/// Columns of the same name come first. Under other names only text counts, since any two columns
/// that number the rows hold the same values.
std::optional<IdMatch> match_by_id(const OriginalFile& original, const Annotations& ours) {
    for (const bool by_name : {true, false}) {
        for (const auto& [name, values] : ours) {
            std::optional<RowsById> ids;
            for (const Annotation& column : original.columns) {
                const bool comparable =
                    by_name ? lowercase(name) == lowercase(column.name)
                            : values->type() == Type::text && column.values->type() == Type::text;
                if (!comparable || is_result_name(name)) continue;
                if (!ids) ids = rows_by_id(*values);
                if (ids->empty()) break;
                // Row names that just count were made when the file was saved, in any order.
                if (name == "name" && are_row_numbers(*values) && are_row_numbers(*column.values))
                    continue;
                if (const auto order = order_of_ids(*ids, *column.values))
                    return IdMatch{column.name, *order};
            }
        }
    }
    return {};
}

/// Whether one of the original's tables has the rows of the fingerprints. An Error if one has them
/// in another order, or if none has them though one has their columns.
bool features_agree(const OriginalFile& original, const Fingerprints& ours,
                    const std::string& name) {
    if (!ours.values) return false;
    const auto expected = ours.values->all().to_vector<std::uint16_t>();
    bool has_columns = false;
    for (store::Document candidate : original.tables) {
        const auto [values, by_name] = find_features(candidate, ours.columns);
        if (!values) continue;
        has_columns |= by_name;
        auto found = fingerprints_of(values)->all().to_vector<std::uint16_t>();
        if (found == expected) return true;
        const Index row = std::ranges::mismatch(found, expected).in1 - found.begin() + 1;
        auto sorted = expected;
        std::ranges::sort(sorted);
        std::ranges::sort(found);
        if (found != sorted) continue;
        throw Error(
            "the rows do not match: from row {} on, {} has those of {} in another order, and no id "
            "puts them right; give the file that the results were made from, or run latent-apply "
            "on this one",
            row, original.name, name);
    }
    if (!has_columns) return false;
    throw Error(
        "the rows do not match: {} has other values in {} than those that {} was computed from; "
        "run latent-apply on it, or if the rows are the same and only their values were changed, "
        "use --ignore-features",
        original.name, listed(ours.columns), name);
}

}  // namespace

Strings fingerprinted_columns(const store::Document& document) {
    const Strings& stored = document.fingerprints.columns;
    return stored.empty() && document.data && document.stages.empty()
               ? document.data->schema.columns
               : stored;
}

MatchedResults match_rows(const OriginalFile& original, const IntoRequest& request) {
    const store::Document& document = request.document;
    if (original.rows != document.row_count()) {
        throw Error(
            "{} has {}, but {} has {}; for results on all of its rows, use latent-apply; to list "
            "only some with their values, use latent-apply --with-data before latent-select, and "
            "no --into",
            original.name, counted(original.rows, "row"), document.name,
            counted(document.row_count(), "row"));
    }
    const auto id = match_by_id(original, document.rows);
    MatchedResults matched{{}, id ? id->order : RowOrder()};
    store::Document ordered{.name = document.name, .rows = document.rows};
    ordered.rows.transform([&](const Rows& values) { return reordered(values, matched.order); });
    const std::set inherited =
        SharedAnnotations(original, ordered, request.options.missing).inherited;

    Fingerprints fingerprints = request.ignore_features ? Fingerprints() : document.fingerprints;
    if (!request.ignore_features && fingerprints.columns != fingerprinted_columns(document))
        fingerprints = {fingerprinted_columns(document), fingerprints_of(document.data->values)};
    fingerprints.values = reordered(fingerprints.values, matched.order);
    const auto is_inherited = [&](const std::string& name) { return inherited.contains(name); };
    const bool checked = features_agree(original, fingerprints, document.name) ||
                         has_only_categories(document, is_inherited);
    // The rows of an array without names can only be matched by position.
    if (!id && !checked && !are_unnamed(fingerprints.columns)) {
        throw Error(
            "cannot tell whether {} has the rows of {}: they share no id, and {}; to take the rows "
            "in order all the same, use --ignore-features",
            original.name, document.name,
            fingerprints.values ? "it lacks some of the features " + listed(fingerprints.columns)
                                : "features cannot be compared after latent-select");
    }

    for (Part part : request.parts) {
        if (part.is_annotation() && inherited.contains(part.table.schema.columns[0])) continue;
        part.table.values = reordered(part.table.values, matched.order);
        matched.parts.push_back(part);
    }
    if (matched.parts.empty())
        throw Error("there is nothing to add: {} already has all that was chosen from {}",
                    original.name, document.name);
    Strings agreed(inherited.begin(), inherited.end());
    if (checked) agreed.emplace_back("their features");
    const std::string line =
        fmt::format("{}: {}, {}{}", original.name, counted(original.rows, "row"),
                    id ? "matched by " + in_quotes(id->column) : "taken in order",
                    agreed.empty() ? "" : ", which agree in " + listed(agreed));
    if (checked) {
        request.progress.note(line);
    } else {
        request.progress.warn(line + "; the features were not compared");
    }
    return matched;
}

}  // namespace latent::formats
