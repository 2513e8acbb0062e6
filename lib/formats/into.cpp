#include "formats/into.hpp"

#include "formats/roles.hpp"

namespace latent::formats {
namespace {

struct Disagreement {
    Index row;
    std::string ours;
    std::string theirs;
};

/// The first row in which two columns differ. If `forgiving`, a gap of ours agrees with anything,
/// as latent-import --missing may have made it.
std::optional<Disagreement> disagreement(const RowSource& ours, const RowSource& theirs,
                                         bool forgiving) {
    // Most columns that differ do so at once.
    for (Index first = 0, step = 16; first < ours.rows(); first += step, step = block_rows(1)) {
        const Index count = std::min(step, ours.rows() - first);
        const Strings a = as_names(*rows_of(ours.block(first, count)));
        const Strings b = as_names(*rows_of(theirs.block(first, count)));
        const bool numeric = (ours.type() == Type::text) != (theirs.type() == Type::text);
        for (Index i = 0; i < count; ++i) {
            if (a[i] == b[i] || (forgiving && a[i].empty())) continue;
            if (numeric && parse_double(a[i]) && parse_double(a[i]) == parse_double(b[i])) continue;
            return Disagreement{first + i, a[i], b[i]};
        }
    }
    return {};
}

bool is_shuffled(const RowSource& ours, const RowSource& theirs) {
    std::map<std::string, Index> balance;
    for_each_name(ours, [&](Index /*row*/, const std::string& name) { ++balance[name]; });
    for_each_name(theirs, [&](Index /*row*/, const std::string& name) { --balance[name]; });
    return std::ranges::all_of(balance, [](const auto& entry) { return entry.second == 0; });
}

/// Finds the entries of /rows that came from the original. A result need not agree with a column of
/// the same name.
class Kinship {
public:
    Kinship(const Original& original, const store::Document& document)
        : original_(original), document_(document) {
        for (const Annotation& column : original.columns) match_by_name(column);
        for (const std::string name : {"name", "previous_label", "label"}) {
            const Rows values = document.rows.find(name);
            if (values && !inherited.contains(name)) match_by_values(name, *values);
        }
        for (const Annotation& column : original.columns) {
            if (!matched_.contains(column.name) && !is_result_name(column.name))
                require_same(document.rows.find(column.name).get(), column);
        }
    }

    std::set<std::string> inherited;

private:
    /// A tool that needed the name has moved the entry to previous_NAME, so the oldest comes first.
    void match_by_name(const Annotation& column) {
        Strings lineage;
        for (auto name = column.name; document_.rows.find(name); name.insert(0, "previous_"))
            lineage.insert(lineage.begin(), name);
        for (const auto& name : lineage) {
            if (disagreement(*document_.rows.find(name), *column.values, !is_result_name(name)))
                continue;
            inherited.insert(name);
            matched_.insert(column.name);
            return;
        }
    }

    /// Names and labels may have come from a column that is called anything.
    void match_by_values(const std::string& name, const RowSource& values) {
        for (const Annotation& column : original_.columns) {
            if (disagreement(values, *column.values, false)) continue;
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
        const auto found = ours ? disagreement(*ours, *column.values, true) : std::nullopt;
        if (!found) return;
        throw Error(
            "the rows do not match: in row {}, {} is {} in {} but {} in {}; give the file that the "
            "results were made from, in the same order",
            found->row + 1, in_quotes(column.name), in_quotes(found->theirs), original_.name,
            in_quotes(found->ours), document_.name);
    }

    const Original& original_;
    const store::Document& document_;
    std::set<std::string> matched_;  ///< by the original's names
};

}  // namespace

Parts parts_to_add(const Original& original, const store::Document& document, Parts parts,
                   Progress& progress) {
    if (original.rows != document.row_count()) {
        throw Error(
            "{} has {}, but {} has {}; for results on all of its rows, use latent-apply; to list "
            "only some with their values, use latent-apply --with-data before latent-select, and "
            "no --into",
            original.name, counted(original.rows, "row"), document.name,
            counted(document.row_count(), "row"));
    }
    const std::set inherited = Kinship(original, document).inherited;
    std::erase_if(parts, [&](const Part& part) {
        return part.is_annotation() && inherited.contains(part.table.schema.columns[0]);
    });
    if (parts.empty())
        throw Error("there is nothing to add: {} already has all that was chosen from {}",
                    original.name, document.name);
    const std::string rows = fmt::format("{}: {}", original.name, counted(original.rows, "row"));
    progress.note(inherited.empty()
                      ? rows + ", taken in order, as there are no names or annotations to compare"
                      : rows + ", which agree in " +
                            listed(Strings(inherited.begin(), inherited.end())));
    return parts;
}

void note_unused_data(const store::Document& document, const Parts& parts, Progress& progress) {
    const auto is_data = [](const Part& part) { return part.path.starts_with("data"); };
    if (!document.data || std::ranges::any_of(parts, is_data)) return;
    progress.note(
        fmt::format("the copy keeps its own values and gaps; for the data of {}, leave out --into",
                    document.name));
}

}  // namespace latent::formats
