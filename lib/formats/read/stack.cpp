#include "formats/read/stack.hpp"

#include <cmath>

#include "formats/annotated_array.hpp"
#include "formats/features.hpp"
#include "formats/one_hot.hpp"
#include "table/categories.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

class FiniteRows : public RowSource {
public:
    FiniteRows(Table table, std::string name)
        : RowSource(table.values->type(), table.values->shape()),
          table_(std::move(table)),
          name_(std::move(name)) {}

    Array block(Index first, Index count) const override {
        Array values = table_.values->block(first, count);
        within(name_, [&] { refuse_infinity(values, first, table_.schema); });
        return values;
    }

    SparseBlock nonzeros(std::span<const Index> rows) const override {
        SparseBlock found = table_.values->nonzeros(rows);
        const auto is_infinite = [](double value) { return std::isinf(value); };
        if (std::ranges::none_of(found.values.to_vector<double>(), is_infinite)) return found;
        return RowSource::nonzeros(rows);  // which names the place
    }

    bool is_sparse() const override { return table_.values->is_sparse(); }

private:
    Table table_;
    std::string name_;
};

void require_same_images(const Schema& found, const Schema& wanted, std::string_view other) {
    if (!found.image_shape.empty() && !wanted.image_shape.empty() &&
        found.image_shape != wanted.image_shape) {
        throw Error("has images of {} where {} has {}", describe(found.image_shape), other,
                    describe(wanted.image_shape));
    }
}

Rows aligned_values(const store::Document& part, const Schema& schema) {
    if (const Index width = part.data ? part.data->schema.width() : 0;
        !part.embedding && width <= 1 && width < schema.width()) {
        throw Error(
            "{} has {} where the first input has {}; if it holds the labels, name it with --labels",
            part.name, counted(width, "numeric column"), schema.width());
    }
    const Table table = part.table();
    if (schema.width() == 0)
        throw Error("{} has {} where the first input has none", part.name,
                    counted(table.schema.width(), "numeric column"));
    return within(part.name, [&] {
        const Table matched = match_columns(table, schema);
        if (table.schema.width() != schema.width()) {
            throw Error("has {} where the first input has {}; choose with --columns",
                        counted(table.schema.width(), "numeric column"), schema.width());
        }
        require_same_images(table.schema, schema, "the first input");
        return finite_rows(matched, part.name);
    });
}

bool has_other_named_columns(const store::Document& part, const Schema& schema) {
    if (!part.has_table()) return false;
    const Schema own = part.table().schema;
    return !are_unnamed(own.columns) && !are_unnamed(schema.columns) &&
           (own.width() != schema.width() || !own.columns_not_in(schema).empty());
}

/// aligned_values(), whose Error names --join where that would help.
Rows values_to_stack(const store::Document& part, const Schema& schema) {
    try {
        return aligned_values(part, schema);
    } catch (const Error& error) {
        if (!has_other_named_columns(part, schema)) throw;
        throw Error("{}; to stack tables whose columns differ, add --join inner or --join outer",
                    error.what());
    }
}

Rows stacked_annotation(const std::vector<store::Document>& parts, const std::string& name) {
    const bool text = std::ranges::any_of(parts, [&](const store::Document& part) {
        return part.rows.find(name) && part.rows.find(name)->type() == Type::text;
    });
    std::vector<Rows> pieces;
    for (const auto& part : parts) {
        const Index rows = part.row_count();
        if (const Rows values = part.rows.find(name)) {
            const bool as_text = text && values->type() != Type::text;
            pieces.push_back(as_text ? rows_of(Array::of(as_names(*values))) : values);
        } else {
            pieces.push_back(text ? constant_rows(std::string(), {rows})
                                  : constant_rows<double>(NAN, {rows}));
        }
    }
    return stacked(pieces);
}

}  // namespace

Rows finite_rows(const Table& table, const std::string& name) {
    return std::make_shared<FiniteRows>(table, name);
}

store::Document stack(const std::vector<store::Document>& parts) {
    store::Document whole{parts.size() == 1 ? parts[0].name : counted(std::ssize(parts), "input")};
    const bool numeric = parts[0].has_table() || !parts[0].stages.empty();
    Schema schema = numeric ? parts[0].table().schema : Schema();
    std::vector<Rows> values;
    for (const auto& part : parts) {
        if (numeric || part.has_table()) values.push_back(values_to_stack(part, schema));
        // A column that was empty so far gets its sign from a later input.
        if (part.data)
            schema.signs.insert(part.data->schema.signs.begin(), part.data->schema.signs.end());
        if (part.data && schema.encoder.empty()) schema.encoder = part.data->schema.encoder;
        for (const auto& entry : part.rows) {
            if (!whole.rows.find(entry.name))
                whole.rows.add(entry.name, stacked_annotation(parts, entry.name));
        }
        whole.history.insert(whole.history.end(), part.history.begin(), part.history.end());
    }
    if (numeric) whole.data = {stacked(values), schema};
    whole.import_options = parts[0].import_options;
    if (parts.size() == 1) whole.fingerprints = parts[0].fingerprints;
    return whole;
}

void conform_to_schema(store::Document& part, const Schema& schema, const std::string& other,
                       Progress& progress) {
    set_aside_categories(part, schema);
    for (const auto& entry : schema.levels) category_column(part, entry.first);  // it must be there
    const Schema wanted = numeric_part(schema);
    if (wanted.width() == 0) return part.data.reset();
    if (part.embedding) part.data = part.table();
    part.restore_columns(wanted.columns);
    for (const Categorical& categorical : categoricals_among(wanted.columns, part))
        one_hot_encode(part, categorical, progress);
    const Table table = part.table();
    part.data = within(part.name, [&] {
        require_same_images(table.schema, wanted, other);
        return match_columns(table, wanted);
    });
    if (table.schema.width() == wanted.width()) return;
    progress.note(fmt::format("{}: leaving out what is not a feature of {}: {}", part.name, other,
                              listed(table.schema.columns_not_in(wanted))));
}

}  // namespace latent::formats
