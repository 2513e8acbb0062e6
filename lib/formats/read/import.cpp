#include "formats/read/import.hpp"

#include <filesystem>
#include <limits>
#include <set>

#include "formats/one_hot.hpp"
#include "store/io/input.hpp"
#include "store/shared_spool.hpp"
#include "table/views.hpp"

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
            pieces.push_back(rows_of(
                text ? Array(Type::text, {rows})
                     : Array::of(std::vector(rows, std::numeric_limits<double>::quiet_NaN()))));
        }
    }
    return stacked(pieces);
}

store::Document stack(const std::vector<store::Document>& parts) {
    store::Document whole{parts.size() == 1 ? parts[0].name : counted(std::ssize(parts), "input")};
    Schema schema = parts[0].table().schema;
    std::vector<Rows> values;
    for (const auto& part : parts) {
        values.push_back(aligned_values(part, schema));
        // A column that was empty so far gets its sign from a later input.
        if (part.data)
            schema.signs.insert(part.data->schema.signs.begin(), part.data->schema.signs.end());
        for (const auto& entry : part.rows) {
            if (!whole.rows.find(entry.name))
                whole.rows.add(entry.name, stacked_annotation(parts, entry.name));
        }
        whole.history.insert(whole.history.end(), part.history.begin(), part.history.end());
    }
    whole.data = {stacked(values), schema};
    whole.import_options = parts[0].import_options;
    if (parts.size() == 1) whole.fingerprints = parts[0].fingerprints;
    return whole;
}

void add_lists(const ImportOptions& options, const std::vector<store::Document>& parts,
               store::Document& whole, Progress& progress) {
    Strings entries;
    std::map<std::string, Strings> files;
    if (!options.labels.empty()) files[entries.emplace_back("label")] = options.labels;
    for (const auto& list : options.lists) {
        const auto entry = list.substr(0, list.find('='));
        if (!files.contains(entry)) entries.push_back(entry);
        files[entry].push_back(list.substr(entry.size() + 1));
    }
    store::SharedSpool spool;
    for (const auto& entry : entries) {
        const Strings& names = files[entry];
        std::vector<Rows> pieces;
        for (std::size_t i = 0; i < names.size(); ++i) {
            std::optional<Index> rows;
            if (names.size() == 1) rows = whole.row_count();
            if (names.size() == parts.size()) rows = parts[i].row_count();
            // Transposed, an array has as many rows as its last dimension.
            const Index across =
                parts[names.size() == parts.size() ? i : 0].table().values->shape().back();
            pieces.push_back(read_list(names[i], entry, rows, options.read.text.encoding, across));
            spool.relieve(pieces.back());
        }
        const Rows values = stacked(pieces);
        if (values->rows() != whole.row_count()) {
            throw Error("{} have {} for {}", listed(names), counted(values->rows(), "value"),
                        counted(whole.row_count(), "row"));
        }
        whole.rows.add(entry, with_missing_marked({entry, values}, options.read.missing, progress));
    }
}

void set_image_shape(Shape shape, Table& table) {
    Schema& schema = table.schema;
    if (shape.size() == 2) shape.push_back(1);
    if (element_count(shape) != schema.width()) {
        throw Error("images of {} need {}, and there are {}{}", describe(shape),
                    counted(element_count(shape), "column"), schema.width(),
                    element_count(shape) == table.values->rows()
                        ? "; they would fit after --transpose"
                        : "");
    }
    schema.image_shape = shape;
}

/// "data/cats.csv.gz" → "cats"
std::string label_of_file(const std::string& input) {
    const store::Location location(input);
    auto path = std::filesystem::absolute(location.file).lexically_normal();
    if (location.is_standard_input() || std::filesystem::is_other(path))
        throw UsageError("--label-from-filename needs files, and {} is a pipe",
                         location.describe());
    if (std::filesystem::is_directory(path))
        return location.array.empty() ? (path / "").parent_path().filename().string()
                                      : location.array;
    if (path.extension() == ".gz") path = path.stem();
    return path.stem().string() + (location.array.empty() ? "" : ':' + location.array);
}

Rows labels_of_files(const Strings& inputs, const std::vector<store::Document>& parts,
                     Progress& progress) {
    Strings labels;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::string label = label_of_file(inputs[i]);
        if (!seen.insert(label).second)
            progress.warn(fmt::format("{} shares the label {} with an earlier input", inputs[i],
                                      in_quotes(label)));
        labels.insert(labels.end(), parts[i].row_count(), label);
    }
    return rows_of(Array::of(labels));
}

/// The first input sets the roles of the columns, and all together set the one-hot levels.
std::vector<store::Document> read_parts(const Strings& inputs, ReadOptions options,
                                        Progress& progress) {
    std::vector<store::Document> parts;
    Strings one_hot;
    store::SharedSpool spool;
    for (const auto& input : inputs) {
        parts.push_back(read(input, options, progress, one_hot));
        if (parts.size() > 1) parts.back().restore_columns(options.expected_schema.features);
        spool.relieve(parts.back());
        const store::Document& first = parts[0];
        options.expected_schema = {
            first.data || one_hot.empty() ? first.table().schema.columns : Strings(),
            first.rows.names()};
        options.roles.one_hot = one_hot;
    }
    for (const auto& name : options.roles.one_hot) {
        const Categorical categorical = find_levels(parts, name);
        for (auto& part : parts) one_hot_encode(part, categorical);
    }
    return parts;
}

/// Gives `part` just the columns `wanted`, which are those of `other`.
void conform_to_schema(store::Document& part, const Schema& wanted, const std::string& other,
                       Progress& progress) {
    if (part.embedding) part.data = part.table();
    part.restore_columns(wanted.columns);
    for (const Categorical& categorical : categoricals_among(wanted.columns, part))
        one_hot_encode(part, categorical);
    const Table table = part.table();
    part.data = within(part.name, [&] {
        require_same_images(table.schema, wanted, other);
        return match_columns(table, wanted);
    });
    if (table.schema.width() == wanted.width()) return;
    progress.note(fmt::format("{}: leaving out what is not a feature of {}: {}", part.name, other,
                              listed(table.schema.besides(wanted))));
}

std::vector<store::Document> read_parts_like(const Strings& inputs, const ImportOptions& options,
                                             Progress& progress) {
    const store::Document other = read(options.like, {}, progress);
    const Schema wanted = other.data || other.stages.empty()
                              ? other.table().schema
                              : within(other.name, [&] { return Schema::load(other.stages[0]); });
    ReadOptions read_options = options.read;
    ExpectedSchema& expected_schema = read_options.expected_schema;
    expected_schema.set_aside = other.rows.names();
    for (const auto& column : wanted.columns) {
        const Strings categoricals = possible_categoricals(column);
        if (categoricals.empty()) expected_schema.features.push_back(column);
        for (const auto& categorical : categoricals) {
            const std::string level = column.substr(categorical.size() + 1);
            if (MissingValues().is_spelled(level)) read_options.missing.except.push_back(level);
        }
        expected_schema.set_aside.insert(expected_schema.set_aside.end(), categoricals.begin(),
                                         categoricals.end());
    }
    std::vector<store::Document> parts;
    store::SharedSpool spool;
    for (const auto& input : inputs) {
        parts.push_back(read(input, read_options, progress));
        spool.relieve(parts.back());
        conform_to_schema(parts.back(), wanted, other.name, progress);
    }
    return parts;
}

store::Document import_tables(const Strings& inputs, const ImportOptions& options,
                              Progress& progress) {
    for (const auto& lines : inputs.size() > 1 ? options.read.text.skip : Strings()) {
        if (LineRange::parse(lines).first > 1)
            progress.warn(fmt::format("--skip {} leaves these lines out of every input", lines));
    }
    const auto parts = options.like.empty() ? read_parts(inputs, options.read, progress)
                                            : read_parts_like(inputs, options, progress);
    store::Document whole = stack(parts);
    if (options.label_from_filename)
        whole.rows.add("label", labels_of_files(inputs, parts, progress));
    add_lists(options, parts, whole, progress);
    if (options.like.empty() && options.embedding.empty() && options.read.roles.columns.empty() &&
        options.image_shape.empty())
        whole.set_aside_empty_columns();
    if (!options.image_shape.empty()) set_image_shape(options.image_shape, *whole.data);
    return whole;
}

store::Document import_embedding(const ImportOptions& options, Progress& progress) {
    const std::string& means = options.embedding;
    const std::string& log_variances = options.log_variances;
    store::Document document = import_tables({means}, options, progress);
    const Table table = document.table();
    document.data.reset();
    document.embedding = table.values;
    if (log_variances.empty()) return document;
    const store::Document other = read(log_variances, options.read, progress);
    for (const auto& [name, values] : other.rows) {
        const Rows own = document.rows.find(name);
        if (own && own->rows() == values->rows() && as_names(*own) != as_names(*values))
            throw Error("{} and {} differ in {}, so their rows are not the same", means,
                        log_variances, in_quotes(name));
    }
    // Columns go by name if they can, but they are usually called mu_1 and logvar_1.
    const Table given =
        other.embedding_logvar ? Table{other.embedding_logvar, table.schema} : other.table();
    const bool same_names = std::ranges::is_permutation(given.schema.columns, table.schema.columns);
    const Rows logvars = same_names ? match_columns(given, table.schema).values : given.values;
    const Shape expected{document.embedding->rows(), document.embedding->columns()};
    if (const Shape found{logvars->rows(), logvars->columns()}; found != expected)
        throw Error("{} is {}, but {} is {}", log_variances, describe(found), means,
                    describe(expected));
    document.embedding_logvar = finite_rows({logvars, table.schema}, other.name);
    return document;
}

}  // namespace

store::Document import_files(const Strings& inputs, const ImportOptions& options,
                             Progress& progress) {
    return options.embedding.empty() ? import_tables(inputs, options, progress)
                                     : import_embedding(options, progress);
}

}  // namespace latent::formats
