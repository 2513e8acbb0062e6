#include "report/comparison.hpp"

#include <cmath>

#include "base/error.hpp"
#include "table/views.hpp"

namespace latent {
namespace {

std::optional<double> number_in(const Report::Value& value) {
    if (const auto* whole = std::get_if<Index>(&value)) return static_cast<double>(*whole);
    if (const auto* exact = std::get_if<ExactNumber>(&value)) return exact->value;
    if (const auto* number = std::get_if<double>(&value)) return *number;
    return {};
}

/// A single value with all its digits.
std::string exact_text(const Report::Value& value) {
    if (const auto* whole = std::get_if<Index>(&value)) return fmt::to_string(*whole);
    const auto number = number_in(value);
    return number ? fmt::to_string(*number) : std::get<std::string>(value);
}

using Cells = std::vector<std::optional<Report::Value>>;  // for each run

struct Column {
    /// Empty for a run that has no value.
    Strings texts() const {
        Strings all;
        for (const auto& cell : cells) all.push_back(cell ? exact_text(*cell) : "");
        return all;
    }
    bool varies() const {
        const Strings all = texts();
        return std::ranges::count(all, all[0]) < std::ssize(all);
    }

    std::string name;
    Cells cells;
    std::string tool{};  // of an option
};

using Columns = std::vector<Column>;

Report::Value parse_value(const std::string& text) {
    if (const auto whole = parse_integer(text)) return *whole;
    if (const auto number = parse_double(text); number && std::isfinite(*number))
        return ExactNumber{*number};
    return text;
}

void set_cell(Columns& columns, const std::string& name, const std::string& tool, Index run,
              Index runs, Report::Value value) {
    auto found = std::ranges::find_if(
        columns, [&](const Column& column) { return column.name == name && column.tool == tool; });
    if (found == columns.end()) found = columns.insert(found, {name, Cells(runs), tool});
    found->cells[run] = std::move(value);
}

Columns results_of(std::span<const Run> runs) {
    Columns columns;
    for (Index run = 0; run < std::ssize(runs); ++run) {
        const Report report = runs[run].report.with_errors_apart();
        for (const auto& [key, value] : report.entries) {
            if (key.starts_with("history/") || key.find("settings/") != std::string::npos) continue;
            if (number_in(value) || std::holds_alternative<std::string>(value))
                set_cell(columns, key, "", run, std::ssize(runs), value);
        }
    }
    return columns;
}

/// Gives each of the runs `members` its mean agreement with the others, ahead of its other results.
void add_agreement(std::span<const Run> runs, std::span<const Index> members, Columns& results) {
    for (const Index run : members) {
        double sum = 0;
        double others = 0;
        for (const Index other : members) {
            const auto& with_earlier = runs[std::max(run, other)].agreements;
            if (other == run || !with_earlier.contains(std::min(run, other))) continue;
            sum += with_earlier.at(std::min(run, other));
            ++others;
        }
        if (others == 0) continue;
        if (results[0].name != "agreement")
            results.insert(results.begin(), {"agreement", Cells(runs.size())});
        results[0].cells[run] = sum / others;
    }
}

Columns options_of(std::span<const Run> runs) {
    Columns columns;
    for (Index run = 0; run < std::ssize(runs); ++run) {
        for (const auto& [tool, option, value] : runs[run].settings)
            set_cell(columns, option, tool, run, std::ssize(runs), parse_value(value));
    }
    return columns;
}

/// Of the options that differ, those that repeat a result or each other are left out. Where a name
/// would still stand for two things, the option's is TOOL/OPTION.
Columns differing_options(Columns options, const Columns& results) {
    std::erase_if(options, [](const Column& option) { return !option.varies(); });
    Columns kept;
    for (const Column& option : options) {
        const auto same = [&](const Column& other) {
            return other.name == option.name && other.texts() == option.texts();
        };
        if (std::ranges::none_of(kept, same) && std::ranges::none_of(results, same))
            kept.push_back(option);
    }
    Columns named = kept;
    for (Column& option : named) {
        const Index uses = std::ranges::count(kept, option.name, &Column::name) +
                           std::ranges::count(results, option.name, &Column::name);
        if (uses > 1) option.name = option.tool + '/' + option.name;
    }
    return named;
}

void add_cells(const Columns& columns, Index run, Report& row) {
    for (const Column& column : columns) {
        if (const auto& cell = column.cells[run]) row.add(column.name, *cell);
    }
}

void add_summary(const Column& column, std::span<const Index> members, Report& row) {
    std::vector<double> values;
    for (const auto& cell : take(column.cells, members)) {
        if (const auto number = cell ? number_in(*cell) : std::nullopt) values.push_back(*number);
    }
    if (values.empty()) return;
    const auto count = static_cast<double>(values.size());
    double mean = values[0];  // so that equal values have no deviation at all
    for (const double value : values) mean += (value - values[0]) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    row.add(column.name + "_mean", mean);
    if (count > 1) row.add(column.name + "_deviation", std::sqrt(squares / (count - 1)));
}

}  // namespace

std::vector<Report> compare(std::span<const Run> runs) {
    Columns results = results_of(runs);
    add_agreement(runs, first_indices(std::ssize(runs)), results);
    const Columns options = differing_options(options_of(runs), results);
    std::vector<Report> rows(runs.size());
    for (Index run = 0; run < std::ssize(runs); ++run) {
        rows[run].add("file", runs[run].file);
        add_cells(results, run, rows[run]);
        add_cells(options, run, rows[run]);
    }
    return rows;
}

std::vector<Report> compare_groups(std::span<const Run> runs, const Strings& names,
                                   Progress& progress) {
    Columns results = results_of(runs);
    const Columns options = options_of(runs);
    const Columns varied = differing_options(options, {});
    Columns all = varied;  // the first of a name is meant
    all.insert(all.end(), results.begin(), results.end());
    all.insert(all.end(), options.begin(), options.end());
    Columns keys;
    for (const auto& name : names) {
        if (const auto key = std::ranges::find(all, name, &Column::name); key != all.end()) {
            keys.push_back(*key);
            continue;
        }
        Strings known;
        for (const Column& option : varied) known.push_back(option.name);
        throw UsageError("--group-by {} is neither an option nor a key; the files differ in {}",
                         in_quotes(name), known.empty() ? "no option" : listed(known));
    }

    std::vector<Strings> labels(runs.size());
    for (const Column& key : keys) {
        const Strings texts = key.texts();
        for (std::size_t run = 0; run < runs.size(); ++run) labels[run].push_back(texts[run]);
    }
    std::vector<Report> rows;
    Strings mixed;
    for (Index run = 0; run < std::ssize(runs); ++run) {
        const auto members = indices_where(
            std::ssize(runs), [&](Index other) { return labels[other] == labels[run]; });
        if (members[0] != run) continue;
        Report& row = rows.emplace_back();
        add_cells(keys, run, row);
        row.add("runs", std::ssize(members));
        add_agreement(runs, members, results);
        for (const Column& result : results) {
            const bool is_error =
                result.name.ends_with("_standard_error") || result.name.ends_with("_row_error");
            if (!position(names, result.name) && !is_error) add_summary(result, members, row);
        }
        for (const Column& option : varied) {
            const bool is_seed = option.name == "seed" || option.name.ends_with("/seed");
            if (!is_seed && Column{"", take(option.cells, members)}.varies() &&
                !position(mixed, option.name))
                mixed.push_back(option.name);
        }
    }
    if (!mixed.empty())
        progress.warn("the runs in a group differ in more than their seeds: " + listed(mixed));
    return rows;
}

}  // namespace latent
