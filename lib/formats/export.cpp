#include "formats/export.hpp"

#include "formats/delimited.hpp"
#include "formats/npy.hpp"
#include "table/selection.hpp"

namespace latent::formats {
namespace {

struct Exportable {
    std::string path;
    Table table;
};

Strings prefixed(const std::string& prefix, Strings names) {
    for (auto& name : names) name.insert(0, prefix);
    return names;
}

/// In the order of a whole export's columns; the model's arrays come last.
std::vector<Exportable> exportable(const store::Document& document) {
    std::vector<Exportable> arrays;
    for (const auto& [name, values] : document.rows)
        arrays.push_back({"rows/" + name, {values, {{name}}}});
    if (document.data) arrays.push_back({"data", *document.data});
    if (const Rows& means = document.embedding)
        arrays.push_back({"embedding", {means, {latent_columns(means->columns())}}});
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
        const Schema schema = Schema::load(document.stages[i]);
        for (const auto& [name, array] : document.stages[i].arrays) {
            const Strings columns = array.shape().size() == 1 ? Strings{name}
                                    : name == "means"         ? schema.columns
                                                              : unnamed_columns(array.columns());
            arrays.push_back({fmt::format("model/{}/{}", i, name), {rows_of(array), {columns}}});
        }
    }
    return arrays;
}

std::vector<Table> choose_arrays(const store::Document& document, const ExportOptions& options) {
    const std::string wanted = options.array.substr(options.array.starts_with('/') ? 1 : 0);
    const bool one_matrix = options.format == ExportFormat::npy && options.columns.empty();
    std::vector<Table> tables;
    Strings paths;
    for (const auto& [path, table] : exportable(document)) {
        paths.push_back(path);
        const bool by_default = one_matrix
                                    ? path == (document.data ? "data" : "embedding")
                                    : !path.starts_with("model/") &&
                                          (path != "embedding_logvar" || !options.columns.empty());
        if (wanted.empty() ? by_default
                           : path == wanted || (wanted == "rows" && path.starts_with("rows/")))
            tables.push_back(table);
    }
    if (tables.empty()) {
        throw Error("{} has no {}; name one of these with --array: {}", document.name,
                    !wanted.empty() ? "array " + in_quotes(wanted)
                    : one_matrix    ? "data or embedding"
                                    : "rows",
                    join(paths, ", "));
    }
    return tables;
}

std::vector<Table> choose_columns(const std::vector<Table>& tables, const Strings& wanted,
                                  const Strings& present) {
    std::vector<Table> chosen;
    for (const auto& name : wanted) {
        const auto owner = std::ranges::find_if(tables, [&](const Table& table) {
            return position(table.schema.columns, name).has_value();
        });
        if (owner == tables.end())
            throw Error("there is no column {}; there are {}", in_quotes(name), listed(present));
        chosen.push_back(
            {with_columns(owner->values, {position(owner->schema.columns, name).value()}),
             {{name}}});
    }
    return chosen;
}

Strings column_names(const std::vector<Table>& tables) {
    Strings names;
    for (const Table& table : tables)
        names.insert(names.end(), table.schema.columns.begin(), table.schema.columns.end());
    return names;
}

/// Single columns side by side.
Rows as_one_array(const std::vector<Table>& tables) {
    if (tables.size() == 1) return tables[0].values;
    std::vector<Rows> columns;
    for (const Table& table : tables) {
        if (table.values->type() == Type::text)
            throw Error("column {} is text, which cannot share a .npy array",
                        in_quotes(table.schema.columns[0]));
        columns.push_back(table.values);
    }
    return side_by_side(columns);
}

}  // namespace

ExportFormat format_for(const std::string& path) {
    const auto extension = lowercase(std::filesystem::path(path).extension().string());
    if (extension.empty()) return ExportFormat::csv;
    if (const auto format = parse_choice<ExportFormat>(extension.substr(1))) return *format;
    throw UsageError("cannot tell the format from the extension {}; give --format", extension);
}

void export_document(const store::Output& output, const store::Document& document,
                     const ExportOptions& options, Progress& progress) {
    auto tables = choose_arrays(document, options);
    if (!options.columns.empty())
        tables = choose_columns(tables, options.columns, column_names(tables));
    const Strings columns = column_names(tables);
    progress.note(fmt::format("{}: {}, {} ({})", document.name,
                              counted(tables[0].values->rows(), "row"),
                              counted(std::ssize(columns), "column"), listed(columns)));
    if (options.format == ExportFormat::npy) return write_npy(output, *as_one_array(tables));
    write_delimited(output, tables, options.format == ExportFormat::csv ? ',' : '\t');
}

}  // namespace latent::formats
