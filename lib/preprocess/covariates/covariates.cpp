#include "preprocess/covariates/covariates.hpp"

#include <cmath>
#include <set>

#include "math/eigen.hpp"
#include "math/random.hpp"
#include "math/stats/disclosure.hpp"
#include "table/categories.hpp"
#include "table/missing.hpp"

namespace latent {
namespace {

constexpr Index most_covariate_levels = 1000;
/// Whole numbers with more distinct values are taken for a quantity, and not for names of batches.
constexpr Index most_numbered_levels = 20;
/// A number is clipped to so many standard deviations, so that a typo does not make its row an
/// outlier.
constexpr double covariate_clip = 10;
/// Stands for a category that the rows do not have.
const std::string unnamed_level = "(not given)";

/// Without the levels whose rows are too few to tell their effect from their own values.
LevelCounts common_levels(const RowSource& values, const std::string& name) {
    LevelCounts counts;
    count_levels(values, counts);
    if (std::ssize(counts) > most_covariate_levels)
        throw Error("the covariate {} has more than {}; merge them, or leave it out",
                    in_quotes(name), counted(most_covariate_levels, "level"));
    std::erase_if(counts, [](const auto& entry) { return entry.second < fewest_rows; });
    return counts;
}

/// The values that are there; none if they are text, or few and whole.
std::vector<double> quantities(const RowSource& values) {
    if (values.type() == Type::text) return {};
    auto numbers = values.all().to_vector<double>();
    std::erase_if(numbers, [](double value) { return !std::isfinite(value); });
    std::set<double> distinct;
    for (const double value : numbers) {
        distinct.insert(value);
        if (value != std::floor(value) || std::ssize(distinct) > most_numbered_levels)
            return numbers;
    }
    return {};
}

Rows values_of(const Annotations& rows, const std::string& name, IndexRange range) {
    const Rows all = rows.find(name);
    if (!all) return rows_of(Array::of(Strings(range.count, unnamed_level)));
    return MissingValues().marked(rows_of(all->block(range.first, range.count)));
}

}  // namespace

Covariates Covariates::of(const Annotations& columns, const Strings& categorical) {
    Covariates result;
    for (const auto& [name, values] : columns) {
        const Index covariate = result.size();
        result.names.push_back(name);
        const auto numbers =
            position(categorical, name) ? std::vector<double>() : quantities(*values);
        if (!numbers.empty()) {
            const double mean = as_eigen(numbers).mean();
            const double deviation = std::sqrt((as_eigen(numbers).array() - mean).square().mean());
            result.terms.push_back({covariate, "", mean, deviation > 0 ? deviation : 1});
            continue;
        }
        const LevelCounts counts = common_levels(*values, name);
        if (counts.empty())
            throw Error("no level of the covariate {} has {}; leave it out", in_quotes(name),
                        counted(fewest_rows, "row"));
        double total = 0;
        for (const auto& entry : counts) total += static_cast<double>(entry.second);
        for (const auto& level : sorted_levels(counts))
            result.terms.push_back(
                {covariate, level, static_cast<double>(counts.at(level)) / total});
    }
    result.trained_terms = std::ssize(result.terms);
    return result;
}

Strings Covariates::levels(Index covariate) const {
    Strings result;
    for (const Term& term : terms) {
        if (term.covariate == covariate && !term.level.empty()) result.push_back(term.level);
    }
    return result;
}

std::string Covariates::describe() const {
    Strings parts;
    for (Index c = 0; c < size(); ++c) {
        const Index count = std::ssize(levels(c));
        parts.push_back(
            fmt::format("{} ({})", names[c], count == 0 ? "a number" : counted(count, "level")));
    }
    return join(parts, ", ");
}

Strings Covariates::add_levels(const Annotations& rows, Index count) {
    Strings added;
    for (Index c = 0; c < size(); ++c) {
        const Strings known = levels(c);
        if (known.empty() && !rows.find(names[c]))
            throw Error("has no column {}, which the model needs as a covariate",
                        in_quotes(names[c]));
        if (known.empty()) continue;
        const auto present =
            sorted_levels(common_levels(*values_of(rows, names[c], {0, count}), names[c]));
        LevelCounts unknown;
        level_codes(*rows_of(Array::of(present)), known, unknown);
        for (const auto& level : sorted_levels(unknown)) {
            terms.push_back({c, level, 0});
            added.push_back(indicator_name(names[c], level));
        }
    }
    return added;
}

Array Covariates::sparse_design(const Annotations& rows, IndexRange range) const {
    const Array design(Type::float32, {range.count, sparse_width()});
    const auto out = design.matrix<float>();
    for (Index c = 0; c < size(); ++c) {
        const auto own =
            indices_where(std::ssize(terms), [&](Index t) { return terms[t].covariate == c; });
        const auto set = [&](Index row, Index term, double value) {
            out(row, 2 * c) = static_cast<float>(term);
            out(row, 2 * c + 1) = static_cast<float>(std::isnan(value) ? 0 : value);
        };
        const Rows values = values_of(rows, names[c], range);
        if (const Term& term = terms[own[0]]; term.level.empty()) {
            for_each_name(*values, [&](Index row, const std::string& text) {
                const auto number = parse_double(text);
                if (!number && !text.empty() && text != unnamed_level) require_value(c, text);
                const double z = (number.value_or(NAN) - term.mean) / term.deviation;
                set(row, own[0], std::clamp(z, -covariate_clip, covariate_clip));
            });
            continue;
        }
        const CodedColumn coded(*values, levels(c));
        for (Index row = 0; const Index code : coded.codes)
            code < 0 ? set(row++, own[0], 0) : set(row++, own[code], 1);
    }
    return design;
}

void Covariates::expand(std::span<const float> sparse, std::span<float> dense) const {
    for (Index t = 0; t < std::ssize(terms); ++t) {
        const DesignEntry entry(sparse, terms[t].covariate);
        const bool averaged =
            !terms[t].level.empty() && (entry.value == 0 || entry.term >= trained_terms);
        dense[t] = (averaged ? static_cast<float>(terms[t].mean) : 0) +
                   (entry.term == t ? entry.value : 0);
    }
}

void Covariates::require_value(Index covariate, const std::string& value) const {
    const Strings known = levels(covariate);
    if (known.empty() && !parse_double(value))
        throw Error("the covariate {} is a number, which {} is not", in_quotes(names[covariate]),
                    in_quotes(value));
    if (!known.empty() && CodedColumn(*rows_of(Array::of(Strings{value})), known).codes[0] < 0)
        throw Error("the covariate {} has no level {}, only {}", in_quotes(names[covariate]),
                    in_quotes(value), listed(known));
}

Rows Covariates::constant(Index covariate, const std::string& value, Index count) const {
    if (levels(covariate).empty())
        return rows_of(Array::of(std::vector(count, parse_double(value).value())));
    return rows_of(Array::of(Strings(count, value)));
}

Rows Covariates::draw(Index covariate, Index seed, IndexRange rows) const {
    std::vector<double> shares;
    for (const Term& term : terms) {
        if (term.covariate != covariate) continue;
        if (term.level.empty()) return rows_of(Array::of(std::vector(rows.count, term.mean)));
        shares.push_back(term.mean);
    }
    std::vector<Index> drawn(rows.count);
    for (Index i = 0; i < rows.count; ++i)
        drawn[i] =
            Random(seed, "covariate " + names[covariate], 0, rows.first + i).weighted(shares);
    return rows_of(Array::of(take(levels(covariate), drawn)));
}

void Covariates::save(Record& stage) const {
    if (empty()) return;
    Strings owners;
    Strings level_names;
    std::vector<double> means;
    std::vector<double> deviations;
    for (const Term& term : terms) {
        owners.push_back(names[term.covariate]);
        level_names.push_back(term.level);
        means.push_back(term.mean);
        deviations.push_back(term.deviation);
    }
    stage.put("covariates", {{{"trained_terms", trained_terms}},
                             {{"names", Array::of(owners)},
                              {"levels", Array::of(level_names)},
                              {"means", Array::of(means)},
                              {"deviations", Array::of(deviations)}}});
}

Covariates Covariates::load(const Record& stage) {
    const Record group = stage.group("covariates");
    const Strings owners = group.texts("names");
    if (owners.empty()) return {};
    const Shape shape{std::ssize(owners)};
    const auto level_names = group.array("levels", shape).to_vector<std::string>();
    const auto means = group.numbers("means", shape);
    const auto deviations = group.numbers("deviations", shape);
    Covariates result{{}, {}, group.integer("trained_terms")};
    if (result.trained_terms < 1 || result.trained_terms > shape[0])
        throw Error("covariates/trained_terms is out of range");
    for (Index t = 0; t < shape[0]; ++t) {
        if (!position(result.names, owners[t])) result.names.push_back(owners[t]);
        result.terms.push_back(
            {position(result.names, owners[t]).value(), level_names[t], means[t], deviations[t]});
    }
    return result;
}

Strings covariate_names(std::span<const Record> stages) {
    Strings names;
    for (const Record& stage : stages)
        std::ranges::copy(Covariates::load(stage).names, std::back_inserter(names));
    return names;
}

std::vector<Index> sample_by_terms(MatrixView<const float> design, Index size, Index first_term) {
    constexpr Index rows_per_term = 100;
    auto order = first_indices(design.rows);
    Random(0, "terms").shuffle(order);
    std::map<Index, Index> taken;
    std::vector<Index> rows;
    for (const Index row : order) {
        bool wanted = false;
        for (Index c = 0; c < design.columns / 2; ++c) {
            const DesignEntry entry(design.row(row), c);
            if (entry.term < first_term) continue;
            if (++taken[entry.term] <= rows_per_term || std::ssize(rows) < size) wanted = true;
        }
        if (wanted) rows.push_back(row);
    }
    std::ranges::sort(rows);
    return rows;
}

}  // namespace latent
