#include "report/evaluation.hpp"

#include <set>

namespace latent {
namespace {

void add_sizes(const store::Document& document, const std::string& predicted, Report& report) {
    std::set<std::string> groups;
    Index rows = 0;
    for_each_name(*document.rows.find(predicted), [&](Index /*row*/, const std::string& name) {
        if (name.empty()) return;
        groups.insert(name);
        ++rows;
    });
    if (rows == 0) throw Error("{}: {} has no values", document.name, in_quotes(predicted));
    report.add("rows", rows);
    report.add("clusters", std::ssize(groups));
}

Report score_results(const store::Document& document, const EvaluationOptions& options,
                     bool labelled, Progress& progress) {
    ScoreOptions score = options.score;
    score.predicted = options.results_in(document);
    const auto separation = [&] {
        return report_separation(document, score.predicted, options.separation, !labelled,
                                 progress);
    };
    if (labelled) {
        Report report = report_scores(document, score, progress);
        if (!is_prediction(score.predicted) || options.separation.data)
            report.add_all(separation());
        return report;
    }
    find_entry(document, score.predicted, "--predicted");
    progress.note(
        fmt::format("{}: scoring {} without labels; see --truth", document.name, score.predicted));
    Report report = separation();
    add_sizes(document, score.predicted, report);
    return report;
}

}  // namespace

Strings EvaluationOptions::entries() const {
    if (!factors.empty()) return factors;
    if (score.predicted.empty()) return {score.truth, "cluster", "prediction", "cluster_pinned"};
    return {score.truth, score.predicted, "cluster_pinned"};
}

std::string EvaluationOptions::results_in(const store::Document& document) const {
    return score.predicted.empty() ? default_result(document) : score.predicted;
}

Report evaluate(const store::Document& document, const EvaluationOptions& options,
                Progress& progress) {
    if (!options.factors.empty())
        return report_disentanglement(document, options.factors, options.separation.seed, progress);
    const ScoreOptions& score = options.score;
    const bool labelled =
        options.needs_labels || (document.rows.find(score.truth) && score.truth != options.batch);
    if (options.batch.empty()) return score_results(document, options, labelled, progress);

    // The file then need not have results, unless an option asks for them.
    const Report mixing =
        report_batch_mixing(document, options.batch, labelled ? score.truth : "", progress);
    const bool has_results = !score.predicted.empty() || score.per_class || score.confusion ||
                             options.separation.data ||
                             document.rows.find(default_result(document));
    Report report = has_results ? score_results(document, options, labelled, progress) : Report();
    report.add_all(mixing);
    return report;
}

}  // namespace latent
