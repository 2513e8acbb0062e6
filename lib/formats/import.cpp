#include "formats/import.hpp"

#include <limits>
#include <utility>

#include "table/selection.hpp"

namespace latent::formats {
namespace {

/// Passes rows on, and refuses infinities as they go by.
Rows finite_rows(const Table& table, const std::string& name) {
    return transformed(table.values, table.values->type(), table.values->columns(),
                       [schema = table.schema, name](const Array& block, Index first) {
                           within(name, [&] { refuse_infinity(block, first, schema); });
                           return block;
                       });
}

Rows aligned_values(const store::Document& part, const Schema& schema) {
    const Table table = part.table();
    return within(part.name, [&] {
        const Table matched = match_columns(table, schema);
        if (table.schema.width() != schema.width()) {
            throw Error("has {} where the first input has {}; choose with --columns",
                        counted(table.schema.width(), "numeric column"), schema.width());
        }
        const Shape& image = table.schema.image_shape;
        if (!image.empty() && !schema.image_shape.empty() && image != schema.image_shape) {
            throw Error("has images of {} where the first input has {}", describe(image),
                        describe(schema.image_shape));
        }
        return finite_rows(matched, part.name);
    });
}

Rows stacked_annotation(const std::vector<store::Document>& parts, const std::string& name) {
    const bool text = std::ranges::any_of(parts, [&](const store::Document& part) {
        return part.rows.find(name) && part.rows.find(name)->type() == Type::text;
    });
    std::vector<Rows> pieces;
    for (const auto& part : parts) {
        const Index rows = part.row_count();
        if (const Rows values = part.rows.find(name)) {
            pieces.push_back(values);
        } else {
            pieces.push_back(rows_of(
                text ? Array(Type::text, {rows})
                     : Array::of(std::vector(rows, std::numeric_limits<double>::quiet_NaN()))));
        }
    }
    return stacked(pieces);
}

store::Document stack(const std::vector<store::Document>& parts) {
    store::Document whole{parts.size() == 1 ? parts[0].name : counted(std::ssize(parts), "input")};
    const Schema schema = parts[0].table().schema;
    std::vector<Rows> values;
    for (const auto& part : parts) {
        values.push_back(aligned_values(part, schema));
        for (const auto& entry : part.rows) {
            if (!whole.rows.find(entry.name))
                whole.rows.add(entry.name, stacked_annotation(parts, entry.name));
        }
        whole.history.insert(whole.history.end(), part.history.begin(), part.history.end());
    }
    whole.data = {stacked(values), schema};
    return whole;
}

void add_lists(const ImportOptions& options, const std::vector<store::Document>& parts,
               store::Document& whole) {
    Strings entries;
    std::map<std::string, Strings> files;
    for (const auto& list : options.lists) {
        const auto entry = list.substr(0, list.find('='));
        if (!files.contains(entry)) entries.push_back(entry);
        files[entry].push_back(list.substr(entry.size() + 1));
    }
    for (const auto& entry : entries) {
        const Strings& names = files[entry];
        std::vector<Rows> pieces;
        for (std::size_t i = 0; i < names.size(); ++i) {
            std::optional<Index> rows;
            if (names.size() == 1) rows = whole.row_count();
            if (names.size() == parts.size()) rows = parts[i].row_count();
            pieces.push_back(read_list(names[i], entry, rows, options.read.text.encoding));
        }
        const Rows values = stacked(pieces);
        if (values->rows() != whole.row_count()) {
            throw Error("{} have {} for {}", listed(names), counted(values->rows(), "value"),
                        counted(whole.row_count(), "row"));
        }
        whole.rows.add(entry, values);
    }
}

void set_image_shape(Shape shape, Schema& schema) {
    if (shape.size() == 2) shape.push_back(1);
    if (element_count(shape) != schema.width()) {
        throw Error("images of {} need {}, and there are {}", describe(shape),
                    counted(element_count(shape), "column"), schema.width());
    }
    schema.image_shape = shape;
}

}  // namespace

store::Document import_files(const Strings& inputs, const ImportOptions& options,
                             Progress& progress) {
    std::vector<store::Document> parts;
    ReadOptions read_options = options.read;
    for (const auto& input : inputs) {
        parts.push_back(read(input, read_options, progress));
        read_options.precedent = {parts[0].table().schema.columns, parts[0].rows.names()};
    }
    store::Document whole = stack(parts);
    add_lists(options, parts, whole);
    if (!options.image_shape.empty()) set_image_shape(options.image_shape, whole.data->schema);
    return whole;
}

store::Document import_embedding(const std::string& means, const std::string& log_variances,
                                 const ImportOptions& options, Progress& progress) {
    store::Document document = import_files({means}, options, progress);
    const Table table = std::exchange(document.data, {}).value();
    document.embedding = table.values;
    if (log_variances.empty()) return document;
    const store::Document other = read(log_variances, options.read, progress);
    for (const auto& [name, values] : other.rows) {
        const Rows own = document.rows.find(name);
        if (own && own->rows() == values->rows() && as_names(*own) != as_names(*values))
            throw Error("{} and {} differ in {}, so their rows are not the same", means,
                        log_variances, in_quotes(name));
    }
    // Columns go by position, as they are usually called mu_1 and logvar_1; but by name if they
    // can.
    const Table given =
        other.embedding_logvar ? Table{other.embedding_logvar, table.schema} : other.table();
    const bool same_names = std::ranges::is_permutation(given.schema.columns, table.schema.columns);
    const Rows spreads = same_names ? match_columns(given, table.schema).values : given.values;
    const Shape expected{document.embedding->rows(), document.embedding->columns()};
    if (const Shape found{spreads->rows(), spreads->columns()}; found != expected)
        throw Error("{} is {}, but {} is {}", log_variances, describe(found), means,
                    describe(expected));
    document.embedding_logvar = finite_rows({spreads, table.schema}, other.name);
    return document;
}

}  // namespace latent::formats
