#include "formats/read/import.hpp"

#include <filesystem>
#include <set>

#include "formats/features.hpp"
#include "formats/infer/categorical_columns.hpp"
#include "formats/one_hot.hpp"
#include "formats/read/stack.hpp"
#include "store/io/input.hpp"
#include "store/spill_files.hpp"
#include "store/umap.hpp"
#include "table/categories.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

bool is_pipe(const store::Location& location) {
    return location.is_standard_input() || std::filesystem::is_other(location.file);
}

/// "data/cats.csv.gz" → "cats"
std::string label_of_file(const std::string& input) {
    const store::Location location(input);
    auto path = std::filesystem::absolute(location.file).lexically_normal();
    if (is_pipe(location))
        throw UsageError("--label-from-filename needs files, and {} is a pipe",
                         location.describe());
    if (std::filesystem::is_directory(path))
        return location.array.empty() ? (path / "").parent_path().filename().string()
                                      : location.array;
    if (path.extension() == ".gz") path = path.stem();
    return path.stem().string() + (location.array.empty() ? "" : ':' + location.array);
}

/// What each input is called as a sample: its label, or its whole path if labels repeat.
Strings sample_names(const Strings& inputs) {
    if (inputs.size() == 1) return {""};
    Strings names;
    for (const auto& input : inputs)
        names.push_back(is_pipe(store::Location(input)) ? input : label_of_file(input));
    return std::set(names.begin(), names.end()).size() == names.size() ? names : inputs;
}

/// Adds the annotations of --labels and --rows to `whole`, which is the `parts` stacked.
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
    store::SpillFiles spill_files;
    for (const auto& entry : entries) {
        const Strings& names = files[entry];
        std::vector<Rows> pieces;
        for (std::size_t i = 0; i < names.size(); ++i) {
            std::optional<Index> rows;
            if (names.size() == 1) rows = whole.row_count();
            if (names.size() == parts.size()) rows = parts[i].row_count();
            // Transposed, an array has as many rows as its last dimension.
            const store::Document& part = parts[names.size() == parts.size() ? i : 0];
            const Index across = part.has_table() ? part.table().values->shape().back() : 0;
            pieces.push_back(
                read_list(names[i], entry, rows, options.read.text.encoding_or_utf8(), across));
            spill_files.spill_if_needed(pieces.back());
        }
        const Rows values = stacked(pieces);
        if (values->rows() != whole.row_count()) {
            throw Error("{} have {} for {}", listed(names), counted(values->rows(), "value"),
                        counted(whole.row_count(), "row"));
        }
        whole.rows.add(entry, with_missing_marked({entry, values}, options.read.missing, progress));
    }
}

/// For each row of the `parts`, the name of its file.
Rows labels_of_files(const Strings& inputs, const std::vector<store::Document>& parts,
                     Progress& progress) {
    std::vector<Rows> labels;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::string label = label_of_file(inputs[i]);
        if (!seen.insert(label).second)
            progress.warn(fmt::format("{} shares the label {} with an earlier input", inputs[i],
                                      in_quotes(label)));
        labels.push_back(constant_rows(label, {parts[i].row_count()}));
    }
    return stacked(labels);
}

Table with_image_shape(Table table, Shape shape) {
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
    return table;
}

/// The first input sets the roles of the columns, and all together set the one-hot levels.
std::vector<store::Document> read_parts(const Strings& inputs, ReadOptions options,
                                        Progress& progress) {
    std::vector<store::Document> parts;
    store::SpillFiles spill_files;
    const Strings samples = sample_names(inputs);
    for (const auto& input : inputs) {
        options.sample = samples[parts.size()];
        auto [document, one_hot] = read_with_one_hot(input, options, progress);
        parts.push_back(std::move(document));
        if (parts.size() > 1) parts.back().restore_columns(options.expected_schema.features);
        spill_files.spill_if_needed(parts.back());
        const store::Document& first = parts[0];
        options.expected_schema = {first.has_table() ? first.table().schema.columns : Strings(),
                                   first.rows.names()};
        options.roles.one_hot = one_hot;
    }
    for (const auto& name : options.roles.one_hot) {
        const Categorical categorical = find_levels(parts, name);
        for (auto& part : parts) one_hot_encode(part, categorical, progress);
    }
    return parts;
}

std::vector<store::Document> read_parts_like(const Strings& inputs, const ImportOptions& options,
                                             Progress& progress) {
    const store::Document other = read(options.like, {}, progress);
    Schema wanted;
    if (!other.data && !other.stages.empty()) {
        wanted = other.model_schema();
    } else if (other.has_table()) {
        wanted = other.table().schema;
    }
    ReadOptions read_options = options.read;
    ExpectedSchema& expected_schema = read_options.expected_schema = expected_schema_of(wanted);
    std::ranges::copy(other.rows.names(), std::back_inserter(expected_schema.set_aside));
    for (const auto& column : std::exchange(expected_schema.features, {})) {
        const Strings categoricals = possible_categoricals(column);
        if (categoricals.empty()) expected_schema.features.push_back(column);
        for (const auto& categorical : categoricals) {
            expected_schema.set_aside.push_back(categorical);
            const std::string level = column.substr(categorical.size() + 1);
            if (MissingValues().is_missing_token(level))
                read_options.missing.except.push_back(level);
        }
    }
    std::vector<store::Document> parts;
    store::SpillFiles spill_files;
    const Strings samples = sample_names(inputs);
    for (const auto& input : inputs) {
        read_options.sample = samples[parts.size()];
        parts.push_back(read(input, read_options, progress));
        spill_files.spill_if_needed(parts.back());
        const store::Document before = parts.back();
        conform_to_schema(parts.back(), wanted, other.name, progress);
        store::drop_umap_of_other_columns(parts.back(), before, progress);
    }
    return parts;
}

store::Document import_tables(const Strings& inputs, const ImportOptions& options,
                              Progress& progress) {
    for (const auto& lines : inputs.size() > 1 ? options.read.text.skip : Strings()) {
        if (LineRange::parse(lines).first > 1)
            progress.warn(fmt::format("--skip {} leaves these lines out of every input", lines));
    }
    auto parts = options.like.empty() ? read_parts(inputs, options.read, progress)
                                      : read_parts_like(inputs, options, progress);
    if (options.join) join_columns(parts, *options.join, progress);
    store::Document whole = stack(parts);
    const auto has_map = [](const auto& part) { return store::kept_umap(part) != nullptr; };
    if (parts.size() > 1 && std::ranges::any_of(parts, has_map)) {
        progress.note("leaving out umap_x and umap_y, as each input has a map of its own");
        store::drop_umap(whole);
    }
    // Text alone is more often a misread file than a table of categories.
    if (!whole.data && options.like.empty() && likely_categoricals(whole).empty())
        whole.data = whole.table();  // which refuses it
    if (options.label_from_filename)
        whole.rows.add("label", labels_of_files(inputs, parts, progress));
    add_lists(options, parts, whole, progress);
    if (options.like.empty() && options.embedding.empty() && options.read.roles.columns.empty() &&
        options.image_shape.empty())
        whole.set_aside_empty_columns();
    if (!options.image_shape.empty())
        whole.data = with_image_shape(whole.table(), options.image_shape);
    return whole;
}

}  // namespace

store::Document import_files(const Strings& inputs, ImportOptions options, Progress& progress) {
    options.read.encoding_is_used = inputs.size() > 1 || !options.labels.empty() ||
                                    !options.lists.empty() || !options.log_variances.empty();
    if (options.embedding.empty()) return import_tables(inputs, options, progress);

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

}  // namespace latent::formats
