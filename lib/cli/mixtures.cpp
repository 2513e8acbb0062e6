#include "cli/mixtures.hpp"

#include <set>

namespace latent::cli {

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

void parse(std::string_view text, const Range& range, MergeOption& merge) {
    merge = {{.wanted = text != "none"}, std::string(text)};
    try {
        if (merge.value.wanted) parse(text, range, merge.value.clusters);
    } catch (const UsageError& error) {
        throw UsageError("{}, or auto or none", error.what());
    }
}

gmm::Supervision take_supervision(store::Document& input, const std::string& weights,
                                  const std::string& known, const std::optional<gmm::Model>& from,
                                  Progress& progress) {
    gmm::Supervision supervision;
    if (!weights.empty()) {
        const Rows column = as_numbers(input.set_aside(weights), input.number_style());
        within(input.name + ", --weights", [&] { set_weights(supervision, *column); });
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
