#include "formats/read/feature_types.hpp"

#include <map>
#include <set>

#include "table/views.hpp"

namespace latent::formats {
namespace {

const std::string gene_type = "Gene Expression";

class FeatureTypes {
public:
    explicit FeatureTypes(const AnnotatedArray& contents)
        : names_(contents.schema.columns), types_(contents.feature_types) {
        if (std::ssize(types_) != contents.values->columns() || names_.size() != types_.size()) {
            throw Error("it is damaged: it has {} and {} for {}",
                        counted(std::ssize(names_), "name"),
                        counted(std::ssize(types_), "feature type"),
                        counted(contents.values->columns(), "column"));
        }
        for (auto& type : types_) {
            if (type.empty()) type = gene_type;
            if (counts_[type]++ == 0) all_.push_back(type);
        }
    }

    Strings choose(const ReadOptions& options) const {
        if (!options.feature_types.empty()) return named(options.feature_types);
        if (all_.size() <= 1) return all_;
        if (Strings earlier = like(options.expected_schema.features); !earlier.empty())
            return earlier;
        if (counts_.contains(gene_type)) return {gene_type};
        throw Error(
            "it has several types of features, {}; choose with latent-import --feature-type",
            describe_others({}));
    }

    std::vector<Index> columns_of(const Strings& chosen) const {
        return indices_where(std::ssize(types_),
                             [&](Index j) { return position(chosen, types_[j]); });
    }

    /// "Antibody Capture (17), Peaks (900)"
    std::string describe_others(const Strings& chosen) const {
        Strings others;
        for (const auto& type : all_) {
            if (!position(chosen, type))
                others.push_back(fmt::format("{} ({})", type, counts_.at(type)));
        }
        return listed(others);
    }

private:
    Strings named(const Strings& wanted) const {
        Strings chosen;
        for (const auto& name : wanted) {
            const auto found = std::ranges::find(all_, lowercase(name), lowercase);
            if (found != all_.end()) {
                chosen.push_back(*found);
            } else if (lowercase(name) != "all") {
                throw Error("it has no features of the type {}, only {}", in_quotes(name),
                            describe_others({}));
            }
        }
        return chosen.size() < wanted.size() ? all_ : chosen;
    }

    /// The set of types with the fewest columns that fits the earlier features; or none.
    Strings like(const Strings& earlier) const {
        constexpr std::size_t most_types = 8;  // all their sets are tried
        Strings best;
        std::size_t fewest = types_.size() + 1;
        if (earlier.empty() || all_.size() > most_types) return best;
        for (unsigned set = 1; set < 1U << all_.size(); ++set) {
            Strings chosen;
            for (std::size_t t = 0; t < all_.size(); ++t) {
                if ((set >> t & 1) != 0) chosen.push_back(all_[t]);
            }
            const auto columns = columns_of(chosen);
            if (columns.size() >= fewest || !fits(columns, earlier)) continue;
            best = chosen;
            fewest = columns.size();
        }
        return best;
    }

    /// Whether `columns` have all the earlier features. An antibody often bears the name of a gene,
    /// so a type other than genes counts only if most of its columns are among them.
    bool fits(const std::vector<Index>& columns, const Strings& earlier) const {
        if (are_unnamed(earlier)) return columns.size() == earlier.size();
        std::set<std::string_view> lacking(earlier.begin(), earlier.end());
        std::map<std::string, Index> used;
        const Strings names = unique_columns(take(names_, columns)).columns;
        for (std::size_t i = 0; i < names.size(); ++i)
            used[types_[columns[i]]] += static_cast<Index>(lacking.erase(names[i]));
        return lacking.empty() && std::ranges::all_of(used, [&](const auto& entry) {
                   return entry.first == gene_type || 2 * entry.second > counts_.at(entry.first);
               });
    }

    Strings names_;
    Strings types_;  ///< of each column
    Strings all_;    ///< each type once
    std::map<std::string, Index> counts_;
};

}  // namespace

AnnotatedArray with_chosen_features(AnnotatedArray contents, const store::Location& location,
                                    const ReadOptions& options, Progress& progress) {
    if (contents.feature_types.empty()) {
        options.refuse_feature_types(location.describe());
        return contents;
    }
    const FeatureTypes types(contents);
    const Strings chosen = types.choose(options);
    const auto columns = types.columns_of(chosen);
    if (std::ssize(columns) == contents.values->columns()) return contents;

    progress.note(fmt::format("{}: taking {}, and leaving out {}; see latent-import --feature-type",
                              location.describe(), listed(chosen), types.describe_others(chosen)));
    contents.values = with_columns(contents.values, columns);
    contents.schema.columns = take(contents.schema.columns, columns);
    contents.feature_types = take(contents.feature_types, columns);
    return contents;
}

}  // namespace latent::formats
