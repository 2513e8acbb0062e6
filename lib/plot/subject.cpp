#include "plot/subject.hpp"

#include <cmath>
#include <utility>

#include "chain/results.hpp"
#include "formats/infer/roles.hpp"
#include "formats/read/read.hpp"
#include "plot/colours.hpp"
#include "plot/groups.hpp"
#include "report/scores.hpp"
#include "store/io/input.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

/// Whether a mixture scores the rows of the two documents alike.
bool have_same_rows(const store::Document& first, const store::Document& second) {
    const Rows a = first.rows.find("log_likelihood");
    const Rows b = second.rows.find("log_likelihood");
    return a && b && b->type() != Type::text &&
           std::ranges::equal(
               a->all().to_vector<double>(), b->all().to_vector<double>(),
               [](double x, double y) { return !(std::abs(x - y) > 1e-4 * (1 + std::abs(x))); });
}

/// The command that wrote the file.
std::string_view last_command(const store::Document& file) {
    return file.history.empty() ? std::string_view() : file.history.back();
}

/// Whether find_column() would find it.
bool has_column(const store::Document& document, const std::string& name) {
    return position(document.column_names(), name) ||
           (formats::is_label_name(name) && document.rows.find("label")) ||
           (document.embedding && embedding_table(document.embedding).column(name));
}

store::Document add_results(store::Document input, const store::Document& model,
                            Progress& progress) {
    const Table whole = input.table();
    const auto stages = chain::remaining_stages(model, input);
    const chain::Chain remaining(stages);
    std::vector<Rows> embeddings;
    std::map<std::string, std::vector<Rows>> results;
    within(input.name, [&] {
        const Rows rows = match_columns(whole, remaining.schema()).values;
        for_each_block(*rows, {0, rows->rows()}, remaining.block_rows(),
                       [&](Index first, const Array& block) {
                           progress.advance(real(first) / real(rows->rows()), "applying the model");
                           const auto part = remaining.apply(block, {first}, {});
                           if (part.embedding) embeddings.push_back(part.embedding);
                           for (const auto& [name, values] : part.rows)
                               results[name].push_back(values);
                       });
    });
    if (input.data) input.embedding = nullptr;
    if (!embeddings.empty()) input.embedding = stacked(embeddings);
    for (const auto& [name, parts] : results) input.rows.add(name, stacked(parts));
    // Only the fit knew which of its rows were pinned to a cluster.
    if (have_same_rows(input, model)) {
        for (const auto& [name, values] : model.rows) {
            if (results.contains(name)) input.rows.remove(name);
            if (!input.rows.find(name)) input.rows.add(name, values);
        }
    }
    input.stages = model.stages;
    return input;
}

}  // namespace

bool is_piped_in(std::string_view what, const std::string& name, Progress& progress) {
    if (!store::standard_input_is_fed()) return false;
    const bool has_data = store::standard_input_has_data([&] {
        progress.note(fmt::format(
            "waiting for {} on standard input; to draw {} by itself, add < /dev/null", what, name));
    });
    if (!has_data)
        progress.note(fmt::format("standard input is empty, so {} is drawn by itself", name));
    return has_data;
}

Subject::Subject(const std::string& input_name, const std::string& model_name, Progress& progress) {
    if (!model_name.empty()) model.emplace(formats::read(model_name, {}, progress));
    bool may_be_piped = !model && !store::Location(input_name).is_standard_input();
    const auto look_for_model = [&] {
        if (!std::exchange(may_be_piped, false) || !is_piped_in("a model", input_name, progress))
            return;
        try {
            model.emplace(formats::read("-", {}, progress));
        } catch (const Error& error) {
            throw Error("{}; to draw {} without a model, add < /dev/null", error.what(),
                        input_name);
        }
    };
    // Text is read by the model's columns.
    const auto expected_schema = [&] {
        look_for_model();
        return formats::ExpectedSchema{model ? model->whole.schema().columns : Strings()};
    };
    input = formats::read_lazily(input_name, expected_schema, progress);
    if (input.stages.empty()) look_for_model();
    if (model && last_command(model->file).starts_with("latent-select ") &&
        model->file.row_count() != input.row_count())
        throw Error(
            "{0} is a selection of rows, but only its model would be used, on all of {1}; to draw "
            "the selection, run latent-apply -m MODEL --with-data {1} | latent-select ... | "
            "latent-plot KIND",
            model->file.name, input.name);
}

bool Subject::suits_reconstructions() const {
    if (!model) return false;
    const bool passed_on =
        last_command(model->file).find(" --with-data ") != std::string_view::npos;
    return (model->file.data && !passed_on) ||
           (model->whole.clusters() == 0 && model->whole.classes().empty());
}

store::Document Subject::with_results(Progress& progress) const {
    return model ? add_results(input, model->file, progress) : input;
}

Space Space::of(const store::Document& document) {
    if (!document.data && !document.embedding && !document.stages.empty())
        throw Error(
            "{} holds a model but not its rows; name their file as INPUT, and pipe the model in or "
            "name it with -m; or keep the rows beside their results with latent-apply --with-data",
            document.name);
    Space space{document.embedding ? embedding_table(document.embedding) : document.table()};
    if (document.stages.empty()) return space;
    chain::Chain::of(document);  // refuses a model that cannot be used
    const Record& last = document.stages.back();
    const Schema fitted = Schema::load(last);
    if (last.text("kind") == "vade" && document.embedding) {
        space.mixture = chain::load_stage(last)->prior();
    } else if (last.text("kind") == "gmm" && document.embedding) {
        if (fitted.columns == space.table.schema.columns) space.mixture = gmm::Mixture::load(last);
    } else if (last.text("kind") == "gmm" && document.stages.size() == 1) {
        const Schema own = space.table.schema;
        space = {within(document.name, [&] { return match_columns(space.table, fitted); }),
                 gmm::Mixture::load(last)};
        if (are_unnamed(fitted.columns) && !are_unnamed(own.columns)) space.table.schema = own;
    }
    if (space.mixture && space.mixture->dimensions() != space.table.schema.width())
        space.mixture.reset();
    return space;
}

Space Space::of(const store::Document& document, const Strings& columns) {
    const Space whole = document.data || document.embedding ? of(document) : Space();
    std::vector<Index> positions;
    std::vector<Rows> parts;
    for (const auto& name : columns) {
        const auto at = position(whole.table.schema.columns, name);
        if (at) positions.push_back(*at);
        const Rows values =
            at ? with_columns(whole.table.values, {*at})
               : find_column(document, name, columns.size() > 1 ? "--columns" : "--column").values;
        parts.push_back(as_numbers(values, document.number_style()));
        if (parts.back()->type() == Type::text)
            throw Error("{}: column {} holds text, and an axis needs numbers", document.name,
                        in_quotes(name));
    }
    Space space{{side_by_side(parts), {columns}}};
    if (whole.mixture && positions.size() == columns.size())
        space.mixture = whole.mixture->marginal(positions);
    return space;
}

Annotation find_column(const store::Document& document, const std::string& name,
                       std::string_view option) {
    if (const Rows values = document.rows.find(name)) return {name, values};
    Strings present = document.rows.names();
    for (const auto& table :
         {document.embedding ? std::optional(embedding_table(document.embedding)) : std::nullopt,
          document.data}) {
        if (!table) continue;
        if (const Rows values = table->column(name)) return {name, values};
        present.insert(present.end(), table->schema.columns.begin(), table->schema.columns.end());
    }
    if (const Rows labels = document.rows.find("label"); labels && formats::is_label_name(name))
        return {"label", labels};
    if (present.empty())
        throw Error("{} holds no rows; run its model on some with latent-apply", document.name);
    throw Error("{} has no column {}, only {}; choose with {}", document.name, in_quotes(name),
                listed(present), option);
}

std::string column_meant(const store::Document& document, const std::string& entry) {
    const auto number = parse_integer(entry);
    if (!number || has_column(document, entry) || (!document.data && !document.embedding))
        return entry;
    const Strings names = document.table().schema.columns;
    if (*number > 0 && are_unnamed(names)) return 'V' + entry;
    const Index at = *number + (*number < 0 ? std::ssize(names) : -1);
    if (at < 0 || at >= std::ssize(names))
        throw Error("{} has no column {}; {} are numbered from 1 to {}", document.name, entry,
                    listed(names), names.size());
    return names[at];
}

Strings two_columns(const store::Document& document, const Strings& entries) {
    Strings names = formats::rejoin_names(entries, document.column_names());
    if (!entries.empty() && names.size() != 2)
        throw UsageError("--columns takes two names, as in X,Y");
    for (auto& name : names) name = column_meant(document, name);
    return names;
}

std::optional<Annotation> find_grouping(const store::Document& document, const std::string& by) {
    if (by == "none" && !document.rows.find(by)) return {};
    if (!by.empty()) {
        const auto [name, values] = find_column(document, by, "--by");
        return Annotation{name, name == "label" || is_prediction(name)
                                    ? values
                                    : as_numbers(values, document.number_style())};
    }
    for (const std::string& name : {usual_result(document), std::string("label")}) {
        if (const Rows values = document.rows.find(name)) return Annotation{name, values};
    }
    for (const Annotation& entry : document.rows) {
        if (entry.values->type() != Type::text) continue;
        const Index count = std::ssize(groups_of(entry));
        if (count > 1 && count <= std::min(distinct_colours, entry.values->rows() / 2))
            return entry;
    }
    return {};
}

}  // namespace latent::plot
