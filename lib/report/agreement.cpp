#include "report/agreement.hpp"

#include "chain/pairing.hpp"
#include "metrics/clustering.hpp"

namespace latent {

std::map<Index, double> RunAgreement::add(const store::Document& run, const std::string& predicted,
                                          Progress& progress) {
    const Index number = runs_++;
    const Rows results = run.rows.find(predicted);
    LevelCounts clusters;
    if (results) count_levels(*results, clusters);
    if (clusters.empty() || std::ssize(clusters) > metrics::most_classes) return {};

    for (SameRows& set : sets_) {
        const auto pairing = chain::pair_rows(set.first, run);
        // Only results from another program have nothing at all by which to check their rows.
        if (!pairing || (!pairing->verified && !(run.stages.empty() && set.first.stages.empty())))
            continue;
        report_pairing(*pairing, set.first, run, progress);
        const CodedColumn own(*pairing->arranged(results), sorted_levels(clusters));
        std::map<Index, double> indices;
        for (const auto& [earlier, theirs] : set.results) {
            const auto table = metrics::tabulate(own, theirs);
            if (table.rows > 0) indices[earlier] = adjusted_rand_index(table);
        }
        set.results.emplace(number, own);
        return indices;
    }
    if (sets_.size() == 1) {
        progress.note(
            fmt::format("the rows of {} and {} cannot be paired; agreement is only "
                        "between runs on the same rows",
                        sets_[0].first.name, run.name));
    }
    sets_.push_back({run, {{number, CodedColumn(*results, sorted_levels(clusters))}}});
    return {};
}

}  // namespace latent
