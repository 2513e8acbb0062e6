#include "gmm/supervision.hpp"

#include <cmath>
#include <set>

#include "table/annotations.hpp"

namespace latent::gmm {
namespace {

/// Numbers come first, by value.
Strings sorted(const std::set<std::string>& labels) {
    Strings result(labels.begin(), labels.end());
    std::ranges::stable_sort(result, {}, [](const std::string& label) {
        const double number = parse_double(label).value_or(HUGE_VAL);
        return std::isnan(number) ? HUGE_VAL : number;
    });
    return result;
}

}  // namespace

void set_weights(Supervision& supervision, const RowSource& column) {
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
    supervision.rows.sample_weights = Array::of(weights);
}

void set_labels(Supervision& supervision, const RowSource& column, const std::optional<Model>& from,
                Progress& progress) {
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

    supervision.classes = from ? from->classes : sorted(present);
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
        fmt::format("pinned {} to {}", counted(labelled, "row"), listed(sorted(present))));
    supervision.rows.partial_labels = Array::of(codes);
}

}  // namespace latent::gmm
