#include "cli/mixtures.hpp"

#include <cmath>
#include <set>

#include "table/annotations.hpp"

namespace latent::cli {
namespace {

/// Numbers come first, by value.
Strings sorted_labels(const std::set<std::string>& labels) {
    Strings result(labels.begin(), labels.end());
    std::ranges::stable_sort(result, {}, [](const std::string& label) {
        const double number = parse_double(label).value_or(HUGE_VAL);
        return std::isnan(number) ? HUGE_VAL : number;
    });
    return result;
}

/// Refuses text, missing values and negative values.
Array read_weights(const RowSource& column) {
    const Array values = column.all();
    std::vector<double> weights(values.rows(), std::nan(""));
    if (values.type() != Type::text) weights = values.to_vector<double>();
    for (Index i = 0; i < values.rows(); ++i) {
        if (values.type() == Type::text)
            weights[i] = parse_double(values.as<std::string>()[i]).value_or(weights[i]);
        if (weights[i] >= 0 && weights[i] <= 1e15) continue;
        const std::string text = as_names(column)[i];
        throw Error("row {} has {}, not a number from 0 to 1e15", i + 1,
                    text.empty() ? "a missing value" : in_quotes(text));
    }
    return Array::of(weights);
}

/// Each label gets a component, in sorted order; or, for a warm start `from` a model, the component
/// of that name or number. A missing value means unlabelled; so does −1 where it stands for that.
void set_labels(gmm::Supervision& supervision, const RowSource& column,
                const std::optional<gmm::Model>& from, Progress& progress) {
    Strings labels = as_names(column);
    const bool any_missing = position(labels, "").has_value();
    for (Index i = 0; i < std::ssize(labels); ++i) {
        if (supervision.rows.weight(i) == 0) labels[i].clear();
    }
    std::set present(labels.begin(), labels.end());
    present.erase("");
    if (!any_missing && present != std::set<std::string>{"-1", "1"} && present.erase("-1") > 0)
        progress.note("the label -1 is taken to mean that there is none");
    if (present.empty()) throw Error("no row has a label");

    supervision.classes = from ? from->classes : sorted_labels(present);
    for (Index k = 0; from && from->classes.empty() && k < from->mixture.components(); ++k)
        supervision.classes.push_back(std::to_string(k));
    std::map<std::string, Index> components;
    for (const auto& label : present) {
        components[label] = position(supervision.classes, label).value_or(-1);
        if (components[label] >= 0) continue;
        throw Error("the model to start from has no component {}, only {}", in_quotes(label),
                    listed(supervision.classes));
    }
    std::vector<Index> codes;
    codes.reserve(labels.size());
    for (const auto& label : labels)
        codes.push_back(present.contains(label) ? components[label] : -1);
    const Index labelled = std::ssize(codes) - std::ranges::count(codes, -1);
    progress.note(
        fmt::format("pinned {} to {}", counted(labelled, "row"), listed(sorted_labels(present))));
    supervision.rows.partial_labels = Array::of(codes);
}

}  // namespace

void parse(std::string_view text, const Range& range, CandidateList<Index>& list) {
    constexpr Index longest = 1000;
    std::set<Index> values;
    for (const auto& part : text == "auto" ? Strings() : split(text, ',')) {
        const auto dots = part.find("..");
        Index first = 0;
        Index last = 0;
        try {
            parse(trim(part.substr(0, dots)), range, first);
            parse(trim(dots == std::string::npos ? part : part.substr(dots + 2)), range, last);
        } catch (const UsageError& error) {
            throw UsageError("{}, a range such as 1..9, or a list such as 2,4,8", error.what());
        }
        if (last < first) throw UsageError("must run upwards");
        for (Index value = first; value <= last && std::ssize(values) <= longest; ++value)
            values.insert(value);
    }
    if (std::ssize(values) > longest) throw UsageError("must list at most {} numbers", longest);
    list = {{values.begin(), values.end()}, std::string(text)};
}

void parse(std::string_view text, const Range& /*range*/, CandidateList<gmm::Covariance>& list) {
    std::set<gmm::Covariance> values;
    for (const auto& part : text == "auto" ? Strings() : split(text, ',')) {
        const auto model = gmm::parse_covariance(trim(part));
        if (!model)
            throw UsageError("must be auto, or one or more of {}",
                             join(gmm::covariance_names(), ", "));
        values.insert(*model);
    }
    list = {{values.begin(), values.end()}, std::string(text)};
}

Strings choices(const CandidateList<gmm::Covariance>& /*list*/) {
    Strings words = gmm::covariance_names();
    words.insert(words.begin(), "auto");
    return words;
}

gmm::Supervision take_supervision(store::Document& input, const std::string& weights,
                                  const std::string& known, const std::optional<gmm::Model>& from,
                                  Progress& progress) {
    gmm::Supervision supervision;
    if (!weights.empty()) {
        const Rows column = as_numbers(input.set_aside(weights), input.number_style());
        within(input.name + ", --weights",
               [&] { supervision.rows.sample_weights = read_weights(*column); });
    }
    if (!known.empty()) {
        const Rows column = input.set_aside(known);
        within(input.name + ", --known", [&] { set_labels(supervision, *column, from, progress); });
    } else if (from) {
        supervision.classes = from->classes;
    }
    return supervision;
}

}  // namespace latent::cli
